"""A class's methods as the kernels of `Kernels`. Each is compiled when it is first asked for.

A kernel that raises leaves its row in `params`, so that the failure can be replayed.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import callconv, cgutils, compiler, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from ...errors import GameError
from ...native.bits import untyped
from ...native.pointers import pointer_to
from ...values import ONGOING, Array
from ..interface import Kernel
from ..kernels.drivers import CANONICAL, ESTIMATE, MOVES, PLAY, VALUE
from ..plain.interpreter import LONGEST_ORBIT
from . import refusals, rows
from .checks import WORD
from .codes import Codes, is_move
from .drivers import precedes
from .functions import Function, Functions, compiling, passes
from .layout import BITS, KIND, LISTED, Layout, described
from .layout import WORD as WORD_COLUMN


class Program:
    def __init__(self, game: Any, layout: Layout, limit: int) -> None:
        self._game, self._layout, self._limit = game, layout, limit
        self._functions = Functions()
        self._position = rows.type_of(layout.start)
        self._read = rows.reader(layout)

    @functools.cached_property
    def codes(self) -> Codes:
        return Codes(self._moves[1])

    @functools.cached_property
    def _moves(self) -> tuple[Function, Any]:
        """The method, and the type of a move."""
        method, result = self._method("moves", self._position)
        if not is_move(move := _item_type(result)):
            raise refusals.wrong_result(
                method.__code__, result, "a list of ints, or of tuples of ints"
            )
        return method, move

    @functools.cached_property
    def moves(self) -> Kernel:
        method, read, encode = self._moves[0], self._read, self.codes.encode

        def moves(params: Array, row: Array, out: Array) -> int:
            count = 0
            for move in _uniform(method(read(pointer_to(row)))):
                if count < len(out):
                    out[count] = encode(move, count)
                count += 1
            if count == 0:
                raise ValueError("there are no moves")
            return count

        return self._kernel(moves, MOVES)

    @functools.cached_property
    def play(self) -> Kernel:
        (legal, move), read, decode = self._moves, self._read, self.codes.decode
        method, child = self._method("play", self._position, move)
        write = rows.writer(self._layout, method.__code__)
        if not rows.conforms(child, self._layout.start):
            raise refusals.wrong_result(method.__code__, child, self._like_the_start())
        again: Any = _never
        if getattr(self._game, "same_player", None) is not None:
            again, result = self._method("same_player", self._position, move, child)
            if not isinstance(result, types.Boolean | types.Integer):
                raise refusals.wrong_result(again.__code__, result, "True or False")

        def play(params: Array, row: Array, code: int, out: Array) -> bool:
            position, move = read(pointer_to(row)), decode(code)
            if code >= LISTED:
                for listed in _uniform(legal(position)):
                    if code == LISTED:
                        move = listed
                    code -= 1
            child = _present(method(position, move))
            write(child, pointer_to(out))
            return bool(again(position, move, child))

        return self._kernel(play, PLAY)

    @functools.cached_property
    def value(self) -> Kernel:
        read, limit = self._read, self._limit
        method, result = self._method("value", self._position)
        if not isinstance(result, types.Integer | types.Float | types.NoneType):
            raise refusals.wrong_result(method.__code__, result, "an int or None")

        def value(params: Array, row: Array) -> Any:
            result = method(read(pointer_to(row)))
            if result is None:
                return ONGOING
            number = _number(result)
            if not -limit <= number <= limit or number != np.int64(number):
                raise ValueError("the value is not a whole number within max_value")
            return np.int64(number)

        return self._kernel(value, VALUE)

    @functools.cached_property
    def estimate(self) -> Kernel:
        read = self._read
        method, result = self._method("estimate", self._position)
        if not isinstance(result, types.Integer | types.Float):
            raise refusals.wrong_result(method.__code__, result, "a number from -1 to 1")

        def estimate(params: Array, row: Array) -> float:
            guess = float(_present(method(read(pointer_to(row)))))
            if not -1 <= guess <= 1:
                raise ValueError("the estimate is not from -1 to 1")
            return guess

        return self._kernel(estimate, ESTIMATE)

    @functools.cached_property
    def canonical(self) -> Kernel:
        """Follows `Interpreter.stored`: step to the least image until one recurs, and take the
        least of that cycle. Brent's method finds it, and keeps only one earlier row."""
        read, words = self._read, self._layout.words
        scratch, copy, differ = rows.scratch(words), rows.copier(words), rows.differ(words)
        method, result = self._method("symmetries", self._position)
        write = rows.writer(self._layout, method.__code__)
        if not rows.conforms(_item_type(result), self._layout.start):
            raise refusals.wrong_result(
                method.__code__, result, f"a list, each {self._like_the_start()}"
            )
        items = self._layout.items
        firsts = np.searchsorted(items[:, WORD_COLUMN], np.arange(words))
        bits, kinds = items[firsts, BITS], items[firsts, KIND]

        def canonical(params: Array, row: Array) -> None:
            here, image, step, anchor, least = scratch(), scratch(), scratch(), scratch(), scratch()
            copy(here, pointer_to(row))
            copy(anchor, here)
            copy(least, here)
            for steps in range(1, 4 * LONGEST_ORBIT):
                copy(step, here)
                first = True
                for position in _uniform(method(read(here))):
                    write(position, image)
                    at = differ(image, step)
                    if first or (at >= 0 and precedes(image[at], step[at], bits[at], kinds[at])):
                        copy(step, image)
                    first = False
                if differ(step, here) < 0:
                    copy(pointer_to(row), here)
                    return
                if differ(step, anchor) < 0:
                    copy(pointer_to(row), least)
                    return
                copy(here, step)
                at = differ(here, least)
                if steps > 1 and steps & (steps - 1) == 0:
                    copy(anchor, here)
                    copy(least, here)
                elif at >= 0 and precedes(here[at], least[at], bits[at], kinds[at]):
                    copy(least, here)
            raise ValueError("symmetries leads to ever more positions")

        return self._kernel(canonical, CANONICAL)

    def _like_the_start(self) -> str:
        return f"a position built like the start, {described(self._layout.start)}"

    def _method(self, name: str, *arguments: Any) -> tuple[Function, Any]:
        """A method, compiled, and the type of its result when that is not None."""
        method = self._functions.of(getattr(self._game, name))
        if method is None:
            raise GameError(f"To be compiled, the game's {name} must be written in Python.")
        if name == "symmetries":
            method = method.for_looping()
        method.targetoptions["forceinline"] = True
        result = method.result(*arguments)
        return method, result.type if isinstance(result, types.Optional) else result

    def _kernel(self, function: Callable[..., Any], kind: Any) -> Kernel:
        with compiling():
            kernel: Kernel = numba.njit(kind.signature, nogil=True, pipeline_class=_Pipeline)(
                function
            )
        return kernel


def _item_type(kind: Any) -> Any:
    """That of the items of a list, a tuple or the like, or else None."""
    if isinstance(kind, types.BaseTuple):
        return cpu_target.typing_context.unify_types(*map(types.unliteral, kind)) if kind else None
    return kind.iterator_type.yield_type if isinstance(kind, types.IterableType) else None


def _cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    result = context.cast(builder, arguments[0], signature.args[0], signature.return_type)
    context.nrt.incref(builder, signature.return_type, result)
    return result


@untyped(intrinsic)
def _present(typing_context: Any, result: Any) -> Any:
    """A method's result, which is an error if it is None."""
    return (result.type if isinstance(result, types.Optional) else result)(result), _cast


@untyped(intrinsic)
def _uniform(typing_context: Any, result: Any) -> Any:
    """Likewise, for one to loop over."""
    kind = result.type if isinstance(result, types.Optional) else result
    if isinstance(kind, types.BaseTuple):
        kind = types.UniTuple(_item_type(kind), len(kind))
    return kind(result), _cast


@untyped(intrinsic)
def _number(typing_context: Any, result: Any) -> Any:
    if isinstance(result, types.NoneType):
        return types.int64(result), lambda *_: WORD(0)
    return (result.type if isinstance(result, types.Optional) else result)(result), _cast


@untyped(intrinsic)
def _never(typing_context: Any, position: Any, move: Any, child: Any) -> Any:
    return types.boolean(position, move, child), lambda *_: cgutils.false_bit


class _RecordingLower(lowering.Lower):  # type: ignore[misc]
    """Copies a kernel's row to its `params` wherever it returns with an error."""

    def extract_function_arguments(self) -> Any:
        """The caller keeps the arrays alive, so spare the counting of references to them."""
        arguments = list(super().extract_function_arguments())
        for place, kind in enumerate(self.fndesc.argtypes):
            if isinstance(kind, types.Array):
                fields, array = self.context.data_model_manager[kind], arguments[place]
                nobody = cgutils.get_null_value(fields.get(self.builder, array, "meminfo").type)
                arguments[place] = fields.set(self.builder, array, nobody, "meminfo")
        self.fnargs = arguments
        return arguments

    def lower_normal_function(self, fndesc: Any) -> None:
        super().lower_normal_function(fndesc)
        builder, fields = self.builder, self.context.data_model_manager[fndesc.argtypes[0]]
        for block in self.function.blocks:
            status = getattr(block.terminator, "return_value", None)
            if status not in (None, callconv.RETCODE_OK, callconv.RETCODE_NONE):
                builder.position_before(block.terminator)
                params, row = self.fnargs[:2]
                cgutils.raw_memcpy(
                    builder, fields.get(builder, params, "data"), fields.get(builder, row, "data"),
                    fields.get(builder, params, "nitems"), 8,
                )  # fmt: skip


@untyped(register_pass(mutates_CFG=True, analysis_only=False))
class _Lower(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "negastore_lower_kernel"
    lowering_class = _RecordingLower


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return passes(self.state, {typed_passes.NativeLowering: [_Lower]})
