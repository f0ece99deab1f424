"""A user's functions and methods as Numba's, with all that they refer to made constant.

`self` is no argument of a compiled method. Like a module, it is an object whose attributes are
looked up while compiling: a number becomes a constant, and a method is compiled in its turn.
"""

import contextlib
import enum
import inspect
import types as python
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import compiler, config, errors, ir, ir_utils, registry, typed_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import InlineClosureLikes, TranslateByteCode
from numba.extending import is_jitted, models, register_model

from ...native.bits import untyped
from .checks import CheckedLower
from .constants import COLLECTIONS, NotConstant, frozen
from .refusals import OWN, Refusal
from .stand_ins import STAND_INS

_NUMBAS_OWN = {"builtins", "cmath", "math", "numba", "numpy", "operator", "_operator"}
_NO_OWNER = object()


class Function(registry.CPUDispatcher):  # type: ignore[misc]
    """A function that only compiled code may call. A method's `owner` is its `self`."""

    def __init__(self, original: Any, owner: Any, known: "Functions", looped_over: bool) -> None:
        self.owner, self.known, self.looped_over = owner, known, looped_over
        copy: Any = python.FunctionType(
            original.__code__, original.__globals__, None, original.__defaults__,
            original.__closure__,
        )  # fmt: skip
        copy.dispatcher = self
        if owner is not _NO_OWNER:
            copy.__signature__ = inspect.signature(python.MethodType(copy, owner))
        options = {"nopython": True, "boundscheck": True}
        options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(copy, targetoptions=options, pipeline_class=_Pipeline)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile the function again for each constant that it is called with."""
        kws = {name: _general(kind) for name, kind in kws.items()}
        return super().get_call_template(tuple(map(_general, args)), kws)

    def compile(self, sig: Any) -> Any:
        try:
            return super().compile(sig)
        except Exception as error:
            refusal, earlier = Refusal.of(error, self.__code__), self.known.refusal
            if earlier is None or not earlier.caused(refusal):
                self.known.refusal = refusal
            raise

    def result(self, *arguments: Any) -> Any:
        """Compile for arguments of these types, and return the result's."""
        try:
            self.compile(arguments)
        except Exception as error:
            assert self.known.refusal is not None
            raise self.known.refusal.error() from error
        return types.unliteral(self.overloads[arguments].signature.return_type)


def _general(kind: Any) -> Any:
    number = isinstance(kind, types.IntegerLiteral | types.BooleanLiteral)
    return kind.literal_type if number else kind


class Functions:
    """Those of one game, each made once."""

    def __init__(self) -> None:
        self._made: dict[tuple[Any, int, bool], Function] = {}
        self.refusal: Refusal | None = None
        """The latest, from the innermost function."""

    def of(self, function: Any, *, looped_over: bool = False) -> Function | None:
        """None for what is no function in a user's Python.

        If its result is only to be `looped_over`, that may be a tuple in place of a list.
        """
        owner = _NO_OWNER
        if isinstance(function, python.MethodType):
            function, owner = function.__func__, function.__self__
        if isinstance(function, python.BuiltinFunctionType):
            function = STAND_INS.get(function)
        elif is_jitted(function):
            function = function.py_func
        elif hasattr(function, "cache_info"):
            function = getattr(function, "__wrapped__", None)
        if not isinstance(function, python.FunctionType) or _is_numbas(function):
            return None
        key = function, id(owner), looped_over
        if key not in self._made:
            self._made[key] = Function(function, owner, self, looped_over)
        return self._made[key]


def _is_numbas(value: Any) -> bool:
    module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    return (module or type(value).__module__).partition(".")[0] in _NUMBAS_OWN


def _is_namespace(value: Any) -> bool:
    """Whether it is of use only for its attributes: `self`, say, or a user's module or class."""
    data = (*COLLECTIONS, int, float, str, dict, np.ndarray, np.generic, enum.Enum, enum.EnumType)
    named_tuple = isinstance(value, type) and issubclass(value, tuple)
    return not (
        isinstance(value, data) or named_tuple or value is ir.UNDEFINED or _is_numbas(value)
    )


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Indices are checked even under `NUMBA_BOUNDSCHECK=0`."""
    with global_compiler_lock, warnings.catch_warnings(action="ignore"):
        before, config.BOUNDSCHECK = config.BOUNDSCHECK, None
        try:
            yield
        finally:
            config.BOUNDSCHECK = before


def _assignments(code: Any) -> Iterator[Any]:
    for block in code.blocks.values():
        yield from block.find_insts(ir.Assign)


class _Pass(FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()


@untyped(register_pass(mutates_CFG=True, analysis_only=False))
class _Translate(_Pass):
    """Read the bytecode, and turn a method's first argument into a constant."""

    _name = "negastore_translate"

    def run_pass(self, state: Any) -> bool:
        identity = state.func_id
        owner, names = identity.func.dispatcher.owner, identity.arg_names
        if owner is not _NO_OWNER:
            identity.arg_names = [identity.code.co_varnames[0], *names]
        TranslateByteCode().run_pass(state)
        identity.arg_names = state.func_ir.arg_names = names
        for statement in _assignments(state.func_ir):
            if isinstance(argument := statement.value, ir.Arg) and owner is not _NO_OWNER:
                argument.index -= 1
                if argument.index < 0:
                    statement.value = ir.Global(argument.name, owner, statement.loc)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


class Namespace:
    """Stands for an object that compiled code passes around only to look up its attributes."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self._numba_type_ = _NamespaceType(self)


class _NamespaceType(types.Dummy):  # type: ignore[misc]
    def __init__(self, namespace: Namespace) -> None:
        self.owner = namespace.owner
        super().__init__(f"{type(self.owner).__name__} at {id(self.owner):#x}")


register_model(_NamespaceType)(models.OpaqueModel)


@untyped(register_pass(mutates_CFG=False, analysis_only=False))
class _Freeze(_Pass):
    """Replace globals, and attributes of namespaces, with what Numba can compile."""

    _name = "negastore_freeze"

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        known = state.func_id.func.dispatcher.known
        found = [(statement, _known(state, statement.value)) for statement in _assignments(code)]
        for statement, value in found:
            if value is not ir.UNDEFINED:
                statement.value = _node(statement, value, known)
        code._definitions = ir_utils.build_definitions(code.blocks)
        if state.func_id.func.dispatcher.looped_over:
            _return_a_tuple(code)
        return True


def _return_a_tuple(code: Any) -> None:
    """Spare the allocation in a function's only `return [a, b]`."""
    returns = [found for block in code.blocks.values() for found in block.find_insts(ir.Return)]
    cast = code.get_definition(returns[0].value) if len(returns) == 1 else None
    if getattr(cast, "op", None) == "cast" and cast.value.is_temp:
        display = code._definitions[cast.value.name][0]
        if getattr(display, "op", None) == "build_list" and display.items:
            display.op = "build_tuple"


def _known(state: Any, node: Any) -> Any:
    """The Python object that a node of Numba's IR stands for, or `ir.UNDEFINED`."""
    code = state.func_ir
    if isinstance(node, ir.Var | str):
        node = ir_utils.guard(ir_utils.get_definition, code, node)
    if isinstance(node, ir.Global | ir.FreeVar | ir.Const):
        return node.value
    if isinstance(node, ir.Arg) and isinstance(state.args[node.index], _NamespaceType):
        return state.args[node.index].owner
    if isinstance(node, ir.Expr) and node.op == "getattr":
        owner = _known(state, node.value)
        if _is_namespace(owner):
            try:
                return getattr(owner, node.attr)
            except Exception as error:
                raise errors.TypingError(f"{type(error).__name__}: {error}", node.loc) from None
    if isinstance(node, ir.Expr) and node.op == "make_function" and node.defaults is None:
        captured = [_known(state, name) for name in node.code.co_freevars]
        if not any(value is ir.UNDEFINED for value in captured):
            cells = tuple(map(python.CellType, captured))
            return python.FunctionType(node.code, state.func_id.func.__globals__, closure=cells)
    return ir.UNDEFINED


def _node(statement: Any, value: Any, known: Functions) -> Any:
    """What is to be assigned in place of an object."""
    old = statement.value
    if isinstance(old, ir.Var | ir.Arg):
        return old
    name = getattr(old, "attr", None) or getattr(old, "name", None)
    name = name if isinstance(name, str) else "constant"
    if (function := known.of(value)) is not None:
        return ir.Global(f"compiled {name}", function, old.loc)
    if _is_namespace(value):
        return ir.Global(name, Namespace(value), old.loc)
    try:
        if isinstance(value, dict):
            raise NotConstant(f"{name} is a dict. Use a list or an array, indexed by a number")
        constant = frozen(value)
    except NotConstant as error:
        raise errors.TypingError(f"{OWN}{error}", old.loc) from None
    if isinstance(old, ir.Const) and isinstance(constant, type(value)):
        return old
    return ir.Global(name, constant, old.loc)


@untyped(register_pass(mutates_CFG=True, analysis_only=False))
class _Lower(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "negastore_lower"
    lowering_class = CheckedLower


def passes(state: Any, replacements: dict[Any, list[Any]]) -> list[Any]:
    """Numba's pipeline, with some passes replaced."""
    manager = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
    manager.passes = [
        (new, purpose) for old, purpose in manager.passes for new in replacements.get(old, [old])
    ]
    manager.finalize()
    return [manager]


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return passes(
            self.state,
            {
                TranslateByteCode: [_Translate],
                InlineClosureLikes: [InlineClosureLikes, _Freeze],
                typed_passes.NativeLowering: [_Lower],
            },
        )
