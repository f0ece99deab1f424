"""The moves that a search for forced wins tries, and their order."""

from typing import Any

import numpy as np

from ....native.jit import inline
from ....native.pointers import advance, pointer_to
from ....rules.interface import FINISH_PLIES
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....values import ONGOING, Array
from .calls import (
    codes_at,
)
from .tablebase_cache import LookUp, held
from .win_frames import BEST, COUNT, FIRST, HINT, KILLER, SORTED, TARGET, TRIED, Room, Setup, row_of

HINT_BITS = 10
"""A table's `low` ends in a hash of the move that gave it, which is never 0."""
RANKED_PLIES = 7
"""Further from the horizon, moves that leave few replies go first."""
SURE = 2.0**32
"""How good a move looks that wins at once."""


@inline
def hint_of(code: int) -> int:
    return int(1 + ((code * 0x9E3779B1 & 0xFFFFFFFF) * ((1 << HINT_BITS) - 1) >> 32))


@inline
def finishing(frame: Any, setup: Setup) -> bool:
    """Whether the frame's moves are only those that meet its present target."""
    return setup.forcing != 0 and -FINISH_PLIES - 1 <= frame[TARGET] < 0


@inline
def _list_forcing(game: Game, frame: Any, codes: Array, setup: Setup) -> None:
    plies = -frame[TARGET] - 1 if frame[TARGET] < 0 else frame[TARGET] - 2 & -2
    frame[COUNT] = game.forcing(game.params, row_of(frame, setup), plies, codes)
    if finishing(frame, setup):
        frame[BEST] = frame[TARGET] - 2  # what the other moves may be worth
    frame[HINT] = frame[HINT] or hint_of(frame[KILLER])


@inline
def _sure_value(game: Game, tablebases: LookUp, row: Array) -> Any:
    """Where a tablebase ends the search: the end that either player can force, or else 0."""
    result = calling.value(game, row)
    if result == ONGOING and len(tablebases.cached.tiers):
        low, high = held(game, tablebases, row)
        return low if low == ONGOING or low > 0 else min(high, 0)
    return result


@inline
def _guess(
    game: Game, tablebases: LookUp, room: Room, frame: Any, code: int, setup: Setup
) -> tuple[float, int]:
    """How good a move looks, by `estimate` or else by how few of its replies leave the game open.
    Also counts those that it played."""
    width = room.frames.shape[1]
    child, grandchild = (
        row_of(advance(frame, width), setup),
        row_of(advance(frame, 2 * width), setup),
    )
    sign = 1 if calling.play(game, row_of(frame, setup), code, child) else -1
    result = _sure_value(game, tablebases, child)
    if result != ONGOING:
        return sign * np.sign(result) * SURE, 0
    if setup.estimated:
        return sign * calling.estimate(game, child), 0
    first = frame[FIRST] + frame[COUNT] + 1 & -2
    codes = codes_at(advance(pointer_to(room.codes), first // 2), max(len(room.codes) - first, 0))
    count, left = min(calling.moves(game, child, codes), len(codes)), 0
    for place in range(count):
        again = calling.play(game, child, codes[place], grandchild)
        result = _sure_value(game, tablebases, grandchild)
        if result == ONGOING:
            left += 1
        elif (result if again else -result) > 0:
            return sign * SURE / 2, place
    return -float(left) if sign < 0 else 0.0, count


@inline
def sort_moves(game: Game, tablebases: LookUp, room: Room, frame: Any, setup: Setup) -> int:
    """Those still to try: the most promising first, and else as they were. Counts the nodes."""
    codes, promises, first, nodes = room.codes, room.promises, frame[FIRST] + frame[TRIED], 0
    for place in range(first, frame[FIRST] + frame[COUNT]):
        code, gap = codes[place], place
        promise, spent = _guess(game, tablebases, room, frame, code, setup)
        while gap > first and promises[gap - 1] < promise:
            codes[gap], promises[gap] = codes[gap - 1], promises[gap - 1]
            gap -= 1
        codes[gap], promises[gap], nodes = code, promise, nodes + spent
    frame[SORTED] = True
    return nodes


@inline
def wants_sorting(frame: Any, setup: Setup) -> bool:
    """Not before the hinted move has failed."""
    if frame[SORTED] or frame[TRIED] < (frame[HINT] != 0):
        return False
    return bool(setup.estimated or (abs(frame[TARGET]) > RANKED_PLIES and not setup.forcing))


@inline
def _put_hint_first(frame: Any, codes: Array) -> None:
    for place in range(frame[COUNT] if frame[HINT] else 0):
        code = codes[place]
        if hint_of(code) == frame[HINT]:
            for gap in range(place, 0, -1):
                codes[gap] = codes[gap - 1]
            codes[0] = code
            return
    frame[HINT] = 0


@inline
def list_moves(game: Game, room: Room, frame: Any, setup: Setup) -> bool:
    """False if `codes` is too short for them."""
    space = len(room.codes) - frame[FIRST]
    if space < setup.max_moves:
        return False
    codes = codes_at(advance(pointer_to(room.codes), frame[FIRST] // 2), space)  # an even place
    if setup.forcing:
        _list_forcing(game, frame, codes, setup)
    else:
        frame[COUNT] = calling.moves(game, row_of(frame, setup), codes)
    if frame[COUNT] > space:
        return False
    frame[SORTED] = False
    _put_hint_first(frame, codes)
    return True
