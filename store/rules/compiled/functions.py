"""A user's functions and methods as Numba's, each compiled when compiled code first calls it."""

import contextlib
import inspect
import types as python
import warnings
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import compiler, config, registry, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.extending import is_jitted

from ...native.bits import untyped
from . import rewriting
from .checks import CheckedLower
from .constants import is_users
from .refusals import Refusal
from .stand_ins import STAND_INS


class Function(registry.CPUDispatcher):  # type: ignore[misc]
    """One that only compiled code may call. Numba's passes find it as `dispatcher` of `py_func`."""

    looped_over = False
    """Whether its result is only looped over, and so may be a tuple in place of a list."""
    place: tuple[str, int] | None = None
    """For a stand-in, the user's file and line that its errors are to show."""

    def __init__(self, original: Any, owner: Any, known: "Functions") -> None:
        """`owner` is a method's `self`, or else None."""
        self.owner, self.known = owner, known
        copy: Any = python.FunctionType(
            original.__code__, original.__globals__, None, original.__defaults__,
            original.__closure__,
        )  # fmt: skip
        copy.__kwdefaults__, copy.dispatcher = original.__kwdefaults__, self
        if owner is not None:
            copy.__signature__ = inspect.signature(python.MethodType(copy, owner))
        options = {"nopython": True, "boundscheck": True}
        options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(copy, targetoptions=options, pipeline_class=_Pipeline)

    def for_looping(self) -> "Function":
        """Another, since the game's own calls may need the list."""
        other = Function(self.py_func, self.owner, self.known)
        other.looped_over = True
        return other

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile the function again for each constant that it is called with."""
        kws = {name: _general(kind) for name, kind in kws.items()}
        return super().get_call_template(tuple(map(_general, args)), kws)

    def compile(self, sig: Any) -> Any:
        try:
            return super().compile(sig)
        except Exception as error:
            refusal, earlier = Refusal.of(error, self.__code__), self.known.refusal
            if self.place is None and (earlier is None or not earlier.caused(refusal)):
                self.known.refusal = refusal
            raise

    def result(self, *arguments: Any) -> Any:
        """Compile for arguments of these types, and return the result's."""
        try:
            with compiling():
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
        self._made: dict[tuple[Any, int], Function] = {}
        self.refusal: Refusal | None = None
        """The latest, from the innermost function."""

    def of(self, function: Any) -> Function | None:
        """None for what is no function in a user's Python."""
        owner = None
        if isinstance(function, python.MethodType):
            function, owner = function.__func__, function.__self__
        if is_jitted(function):
            function = function.py_func
        elif hasattr(type(function), "cache_info"):
            function = function.__wrapped__
        if not isinstance(function, python.FunctionType) or not is_users(function):
            return None
        if (function, id(owner)) not in self._made:
            self._made[function, id(owner)] = Function(function, owner, self)
        return self._made[function, id(owner)]

    def stand_in(self, builtin: Any, file: str, line: int) -> Function | None:
        if not isinstance(builtin, python.BuiltinFunctionType | type) or builtin not in STAND_INS:
            return None
        function = Function(STAND_INS[builtin], None, self)
        function.place = file, line
        return function


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Indices are checked even under `NUMBA_BOUNDSCHECK=0`."""
    with global_compiler_lock, warnings.catch_warnings(action="ignore"):
        before, config.BOUNDSCHECK = config.BOUNDSCHECK, None
        try:
            yield
        finally:
            config.BOUNDSCHECK = before


def passes(state: Any, replacements: dict[Any, list[Any]]) -> list[Any]:
    """Numba's pipeline, with some passes replaced."""
    manager = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
    assert set(replacements) <= {old for old, _ in manager.passes}
    manager.passes = [
        (new, purpose) for old, purpose in manager.passes for new in replacements.get(old, [old])
    ]
    manager.finalize()
    return [manager]


@untyped(register_pass(mutates_CFG=True, analysis_only=False))
class _Lower(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "negastore_lower"
    lowering_class = CheckedLower


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return passes(
            self.state,
            {
                untyped_passes.TranslateByteCode: [rewriting.Translate],
                untyped_passes.InlineClosureLikes: [rewriting.Inline, rewriting.Freeze],
                typed_passes.NativeLowering: [_Lower],
            },
        )
