"""Passes over Numba's IR of a user's function, before it has types.

`self` is no argument of a compiled method. Like a module, it is a namespace whose attributes are
looked up while compiling: a number becomes a constant, and a method is compiled in its turn.
"""

import operator
import types as python
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import errors, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import InlineClosureLikes, TranslateByteCode

from ...native.bits import untyped
from .constants import Namespace, NamespaceType, NotConstantError, frozen, is_namespace
from .refusals import OWN

_registered = untyped(register_pass(mutates_CFG=True, analysis_only=False))


class _Pass(FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()


@_registered
class Translate(_Pass):
    """Read the bytecode, and turn a method's first argument into a constant."""

    _name = "negastore_translate"

    def run_pass(self, state: Any) -> bool:
        identity = state.func_id
        owner, names = identity.func.dispatcher.owner, identity.arg_names
        if owner is not None:
            identity.arg_names = [identity.code.co_varnames[0], *names]
        TranslateByteCode().run_pass(state)
        identity.arg_names = state.func_ir.arg_names = names
        for statement in _assignments(state.func_ir):
            if isinstance(argument := statement.value, ir.Arg) and owner is not None:
                argument.index -= 1
                if argument.index < 0:
                    statement.value = ir.Global(argument.name, owner, statement.loc)
        _index_definitions(state.func_ir)
        return True


@_registered
class Inline(_Pass):
    """Numba's inlining of comprehensions. It drops each `a[i] = b` that it takes to be of no use,
    as where `a` is a constant or the variable of a loop over lists. So those are disguised."""

    _name = "negastore_inline"

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        _replace(code, ir.SetItem, lambda s: ir.StaticSetItem(s.target, 0, s.index, s.value, s.loc))
        InlineClosureLikes().run_pass(state)
        _replace(
            code, ir.StaticSetItem, lambda s: ir.SetItem(s.target, s.index_var, s.value, s.loc)
        )
        return True


@_registered
class Freeze(_Pass):
    """Replace globals, and attributes of namespaces, with what Numba can compile."""

    _name = "negastore_freeze"

    def run_pass(self, state: Any) -> bool:
        code, function = state.func_ir, state.func_id.func.dispatcher
        _index_definitions(code)
        statements = list(_assignments(code))
        called = {s.value.func.name for s in statements if _is(s.value, "call")}
        for statement, value in [(s, _known(state, s.value)) for s in statements]:
            if value is int and statement.target.name in called:
                # Numba's `int` leaves a small or an unsigned int as it is.
                statement.value = ir.Global("int64", np.int64, statement.loc)
            elif value is not ir.UNDEFINED and not isinstance(statement.value, ir.Var | ir.Arg):
                statement.value = _node(statement.value, value, function.known)
        _extend_lists(code)
        _index_definitions(code)
        if function.looped_over:
            _return_a_tuple(code)
        return True


def _known(state: Any, node: Any) -> Any:
    """The Python object that a node stands for, or `ir.UNDEFINED`."""
    if isinstance(node, ir.Var | str):
        node = ir_utils.guard(ir_utils.get_definition, state.func_ir, node)
    if isinstance(node, ir.Global | ir.FreeVar | ir.Const):
        return node.value
    if isinstance(node, ir.Arg) and isinstance(state.args[node.index], NamespaceType):
        return state.args[node.index].owner
    if _is(node, "getattr"):
        owner = _known(state, node.value)
        if owner is not ir.UNDEFINED and is_namespace(owner):
            try:
                return getattr(owner, node.attr)
            except Exception as error:
                raise errors.TypingError(f"{type(error).__name__}: {error}", node.loc) from None
    if _is(node, "make_function") and node.defaults is None:
        captured = [_known(state, name) for name in node.code.co_freevars]
        if not any(value is ir.UNDEFINED for value in captured):
            cells = tuple(map(python.CellType, captured))
            return python.FunctionType(node.code, state.func_id.func.__globals__, closure=cells)
    return ir.UNDEFINED


def _node(old: Any, value: Any, known: Any) -> Any:
    """What is to stand for an object, in place of the node that gave it."""
    name = old.attr if _is(old, "getattr") else getattr(old, "name", None)
    name = name if isinstance(name, str) else "constant"
    function = known.of(value) or known.stand_in(value, old.loc.filename, old.loc.line)
    if function is not None:
        # Numba gives some names, such as `len` and `range`, meanings of its own.
        return ir.Global(f"compiled {name}", function, old.loc)
    if is_namespace(value):
        return ir.Global(name, Namespace(value), old.loc)
    try:
        constant = frozen(value)
    except NotConstantError as error:
        raise errors.TypingError(f"{OWN}{error}", old.loc) from None
    if isinstance(old, ir.Const) and isinstance(constant, type(value)):
        return old
    return ir.Global(name, constant, old.loc)


def _extend_lists(code: Any) -> None:
    """Turn `items += more` into `items.extend(more)`, by which Numba can type an empty list."""
    lists = {s.target.name for s in _assignments(code) if _is(s.value, "build_list")}
    copied = {}
    for statement in _assignments(code):
        if isinstance(statement.value, ir.Var) and statement.value.name in lists:
            lists.add(statement.target.name)
            copied[statement.target.name] = statement.value
    for block in code.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            add, loc = statement.value, statement.loc
            if _is(add, "inplace_binop") and add.fn is operator.iadd and add.lhs.name in lists:
                # From Python 3.12, a copy of `items` waits on the stack while a comprehension runs.
                items = copied.get(add.lhs.name, add.lhs) if add.lhs.is_temp else add.lhs
                items = items if items.name == statement.target.name else add.lhs
                method, nothing = block.scope.make_temp(loc), block.scope.make_temp(loc)
                at = next(at for at, other in enumerate(block.body) if other is statement)
                block.body[at:at] = [
                    ir.Assign(ir.Expr.getattr(items, "extend", loc), method, loc),
                    ir.Assign(ir.Expr.call(method, [add.rhs], (), loc), nothing, loc),
                ]
                statement.value = items
                if items.name == statement.target.name:
                    del block.body[at + 2]  # `items = items` would keep Numba from typing it


def _return_a_tuple(code: Any) -> None:
    """Spare the allocation in a function's only `return [a, b]`."""
    returns = [found for block in code.blocks.values() for found in block.find_insts(ir.Return)]
    cast: Any = code.get_definition(returns[0].value) if len(returns) == 1 else None
    if _is(cast, "cast") and cast.value.is_temp:
        [display, *others] = code._definitions[cast.value.name]
        if _is(display, "build_list") and display.items and not others:
            display.op = "build_tuple"


def _is(node: Any, operation: str) -> bool:
    return isinstance(node, ir.Expr) and node.op == operation


def _assignments(code: Any) -> Iterator[Any]:
    for block in code.blocks.values():
        yield from block.find_insts(ir.Assign)


def _replace(code: Any, kind: type, new: Any) -> None:
    for block in code.blocks.values():
        block.body = [new(old) if isinstance(old, kind) else old for old in block.body]


def _index_definitions(code: Any) -> None:
    code._definitions = ir_utils.build_definitions(code.blocks)
