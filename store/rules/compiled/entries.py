"""The code that is compiled around a class's methods, with the `Plan` a constant.

The kernels all take a row, a number and a place for their output. One whose result does not fit
its layout stops with `MISFIT`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...compiler.errors import Cause
from ...compiler.primitives import (
    advanced,
    any_order,
    assume,
    bits_at,
    float_bits,
    lowest_bit,
    peek,
    poke,
    roughly,
    scoped,
    stop,
    unrolled,
    words,
)  # fmt: skip
from ...values import ONGOING
from ..plain.interpreter import LONGEST_ORBIT, MAX_TIER
from ..plain.packing import END

LIBRARY_CODE = True
CODE_BITS = 31
SLACK = 2
"""A row that is worked on has so many more words, since bits are read two words at a time."""


@dataclass(frozen=True, eq=False)
class Plan:
    game: Any
    position: Any
    move: Any
    limit: int
    extreme: int

    @cached_property
    def words(self) -> int:
        return max(-(-int(self.position.bits) // 64), 1)

    @cached_property
    def move_words(self) -> int:
        return max(-(-int(self.move.bits) // 64), 1)

    @cached_property
    def listed(self) -> bool:
        """Whether a move's code is its place in `moves`, since its own bits are too many."""
        return bool(self.move.bits > CODE_BITS)

    @cached_property
    def digits(self) -> Any:
        """The layouts that are not plain. Then for each bit, its digit's start, end and layout."""
        kinds: list[Any] = [None]
        table: list[tuple[int, int, int]] = []
        for bits, layout in self.position.digits():
            kinds += [layout] * (bits > 0 and layout not in kinds)
            table += [(len(table), len(table) + bits, kinds.index(layout))] * bits if bits else []
        return tuple(kinds[1:]), *zip(*table or [(0, 0, 0)], strict=True)


def _copy(target: Any, source: Any, count: int) -> Any:
    for word in range(count):
        poke(target, word, peek(source, word))
    return target


def _position(plan: Plan, row: Any) -> Any:
    return plan.position.read(_copy(words(plan.words + SLACK), row, plan.words), 0)


def _written(layout: Any, value: Any, count: int) -> Any:
    row = words(count + SLACK)
    if not layout.write(value, row, 0):
        stop(Cause.MISFIT)
    return row


def moves(plan: Plan, row: Any, room: int, out: Any) -> int:
    any_order()
    count = 0
    for move in plan.game.moves(_position(plan, row)):
        if count < room:
            poke(out, count, count if plan.listed else peek(_written(plan.move, move, 1), 0))
        count = assume(count, 0, 2**40) + 1
    if count == 0:
        raise ValueError
    return count


def _move_bits(plan: Plan, position: Any, code: int) -> Any:
    any_order()
    found = words(plan.move_words + SLACK)
    if not plan.listed:
        poke(found, 0, code)
        return found
    for move in plan.game.moves(position):
        if code == 0:
            return _copy(found, _written(plan.move, move, plan.move_words), plan.move_words)
        code = assume(code, 1, 2**CODE_BITS) - 1
    raise IndexError


def spell(plan: Plan, row: Any, code: int, out: Any) -> None:
    _copy(out, _move_bits(plan, _position(plan, row), code), plan.move_words)


def play(plan: Plan, row: Any, code: int, out: Any) -> bool:
    position = _position(plan, row)
    move = plan.move.read(_move_bits(plan, position, code), 0)
    child = plan.game.play(position, move)
    if child is None:
        raise TypeError
    same_player = getattr(plan.game, "same_player", None)
    again = same_player is not None and bool(same_player(position, move, child))
    _copy(out, _written(plan.position, child, plan.words), plan.words)
    return again


def value(plan: Plan, row: Any, _: int, out: Any) -> int:
    found = plan.game.value(_position(plan, row))
    if found is None:
        return ONGOING
    if not isinstance(found, int | float | np.integer) or isinstance(found, bool):
        raise TypeError
    if not -plan.limit <= found <= plan.limit or found != int(found):
        raise ValueError
    return int(found)


def estimate(plan: Plan, row: Any, _: int, out: Any) -> Any:
    roughly()
    guess = plan.game.estimate(_position(plan, row))
    if not isinstance(guess, int | float | np.integer) or not -1 <= guess <= 1:
        raise ValueError
    return float_bits(guess)


def tier(plan: Plan, row: Any, _: int, out: Any) -> int:
    found = plan.game.tier(_position(plan, row))
    if not isinstance(found, int | np.integer) or not -MAX_TIER <= int(found) <= MAX_TIER:
        raise ValueError
    return int(found)


def bounds(plan: Plan, row: Any, _: int, out: Any) -> None:
    low, high = plan.game.bounds(_position(plan, row))
    if isinstance(low, bool) or isinstance(high, bool):
        raise TypeError
    low, high = max(low, -plan.extreme), min(high, plan.extreme)
    if not (low <= high and low <= plan.limit and high >= -plan.limit):
        raise ValueError
    if low != int(low) or high != int(high):
        raise ValueError
    poke(out, 0, int(low))
    poke(out, 1, int(high))


def _difference(plan: Plan, first: Any, second: Any) -> Any:
    """The first bit in which two rows differ, or else -1."""
    for word in range(plan.words):
        if differing := peek(first, word) ^ peek(second, word):
            return 64 * word + assume(lowest_bit(differing), 0, 63)
    return -1


def _precedes(plan: Plan, first: Any, second: Any) -> Any:
    """Whether the first row has the lesser packing."""
    if (at := _difference(plan, first, second)) < 0:
        return False
    layouts, starts, ends, kinds = plan.digits
    at = assume(at, 0, len(starts) - 1)
    for one in unrolled(len(layouts)):
        if peek(kinds, at) == one + 1:
            return layouts[one].precedes(first, second, peek(starts, at))
    mask = (1 << assume(peek(ends, at) - at, 1, 16)) - 1
    return bits_at(first, at, 16) & mask < bits_at(second, at, 16) & mask


def _least_image(plan: Plan, row: Any, least: Any) -> None:
    any_order()
    first = True
    for image in plan.game.symmetries(_position(plan, row)):
        written = _written(plan.position, image, plan.words)
        if first or _precedes(plan, written, least):
            _copy(least, written, plan.words)
        first = False


def canonical(plan: Plan, row: Any, _: int, out: Any) -> None:
    """Follows `Interpreter.stored`: step to the least image until one recurs, and take the least
    of that cycle. Brent's method finds it, and keeps only one earlier row."""
    count = plan.words
    here, step, anchor, least = (_copy(words(count + SLACK), row, count) for _ in unrolled(4))
    steps = 0
    while (steps := steps + 1) < 4 * LONGEST_ORBIT:
        scoped(_least_image, plan, here, step)
        if _difference(plan, step, here) < 0:
            _copy(out, here, count)
            return
        if _difference(plan, step, anchor) < 0:
            _copy(out, least, count)
            return
        _copy(here, step, count)
        if steps > 1 and steps & steps - 1 == 0:
            _copy(anchor, here, count)
            _copy(least, here, count)
        elif _precedes(plan, here, least):
            _copy(least, here, count)
    raise ValueError


def pack(plan: Plan, rows: Any, count: int, out: Any, width: int) -> int:
    """Gives the most bytes that any has taken."""
    longest = 0
    for at in range(count):
        row = _copy(words(plan.words + SLACK), advanced(rows, at * plan.words), plan.words)
        state = advanced(out, at * width)
        end = plan.position.pack(row, 0, state, 0)
        poke(state, end, END)
        longest = max(longest, end + 1)
    return longest


def unpack(plan: Plan, rows: Any, count: int, data: Any, width: int) -> int:
    """Gives the place of the first that does not fit, or else -1."""
    for at in range(count):
        row = words(plan.words + SLACK)
        if plan.position.unpack(advanced(data, at * width), 0, row, 0) < 0:
            return at
        _copy(advanced(rows, at * plan.words), row, plan.words)
    return -1
