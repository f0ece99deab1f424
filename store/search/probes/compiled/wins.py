"""Iterative deepening for forced wins. `null_window` says what a test and a score are.

A frame is opened only while what is known of its score has `low < GOAL <= high`. When it closes:

    BEST >= GOAL   means   score >= BEST
    BEST <  GOAL   means   score <= BEST

A frame is a header, then its position's row, then the threshold that the position is tested for.
The last two are its tag in the table. Frames' moves lie one after another in `codes`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....native.atomics import load
from ....native.jit import driver, inline, inline_view
from ....native.pointers import advance, pointer_to, recast
from ....rules.interface import FINISH_PLIES
from ....rules.kernels import calling
from ....rules.kernels.calling import Game
from ....rules.kernels.drivers import (
    CANONICAL,
    ESTIMATE,
    FORCING,
    INTEGERS,
    MOVES,
    PLAY,
    VALUE,
    WORDS,
)
from ....values import INFINITY, ONGOING, Array
from .. import hard
from ..null_window import NEVER
from ..table import TranspositionTable, hash_of, look_up, record, work_of
from .calls import (
    ASKED,
    BOUND,
    DONE,
    ENDED,
    INTERRUPTED,
    MATRIX,
    MAX_NODES,
    NEEDS_CODES,
    NEEDS_FRAMES,
    NONSENSE,
    SPENT,
    TABLE,
    THRESHOLD,
    WORK,
    Work,
    codes_at,
    copy_words,
    is_value,
    note_met,
    row_at,
)
from .tablebase_cache import LOOK_UP, Cached, LookUp, held

# A frame's header. It has COUNT moves from FIRST on, in the order in which it tries them.
# KILLER outlasts the frame: it is the move that last passed a test at this depth.
GOAL, TARGET, BEST, FIRST, COUNT, HINT, SORTED, TRIED, SAME, NODES, HASH, KILLER = range(12)
HEADER = 12

# What trying a move finds of its child.
KNOWN, OPEN, BAD_VALUE = range(3)

HINT_BITS = 10
"""A table's `low` ends in a hash of the move that gave it, which is never 0."""
RANKED_PLIES = 7
"""Further from the horizon, moves that leave few replies go first."""
SURE = 2.0**32
"""How good a move looks that wins at once."""


class Setup(NamedTuple):
    words: int
    max_moves: int
    entries: int
    extreme: int
    symmetric: int
    estimated: int
    forcing: int


class Room(NamedTuple):
    """What one thread searches in."""

    frames: Array
    codes: Array
    promises: Array


SETUP = types.NamedUniTuple(types.int64, len(Setup._fields), Setup)
ROOM = types.NamedTuple((MATRIX, INTEGERS, types.float64[::1]), Room)


@inline_view
def _row(frame: Any, setup: Setup) -> Any:
    return row_at(advance(frame, HEADER), setup.words)


@inline
def _seen(bound: int, same: int) -> int:
    """A child's score as its parent's mover sees it."""
    bound = bound if same else -bound
    if -NEVER < bound < NEVER:
        return bound + 1 if bound > 0 else bound - 1
    return bound


@inline
def _ending(result: int, threshold: int) -> int:
    if threshold > 0:
        return -1 if result >= threshold else -NEVER
    return 1 if result < threshold else NEVER


@inline
def _blank(goal: int, setup: Setup) -> tuple[int, int]:
    return (-NEVER, -2) if goal < 0 else (2 + setup.forcing, NEVER)  # no win in an odd ply


@inline
def _recall(table: TranspositionTable, frame: Any, goal: int, setup: Setup) -> tuple[int, int]:
    """What is known of a frame's score. Sets its goal, its first target and its hint."""
    tag = advance(frame, HEADER)
    frame[HASH] = hash_of(tag, setup.words + 1)
    low, high = look_up(pointer_to(table.slots), table.shape, frame[HASH], tag)
    frame[HINT] = 0 if low == -INFINITY else low & (1 << HINT_BITS) - 1
    least, most = _blank(goal, setup)
    high = min(high, most)
    frame[GOAL], frame[TARGET] = goal, high if goal < 0 else goal
    return max(low >> HINT_BITS, least), high


@inline
def _hint_of(code: int) -> int:
    return int(1 + ((code * 0x9E3779B1 & 0xFFFFFFFF) * ((1 << HINT_BITS) - 1) >> 32))


@inline
def _remember(table: TranspositionTable, frame: Any, nodes: int, log: Array, setup: Setup) -> None:
    low, high = -INFINITY, frame[BEST]
    if frame[BEST] >= frame[TARGET]:
        low, high = (frame[BEST] << HINT_BITS) + _hint_of(frame[KILLER]), INFINITY
    tag, work = advance(frame, HEADER), work_of(nodes - frame[NODES])
    record(pointer_to(table.slots), table.shape, frame[HASH], tag, low, high, work)
    hard.note(log, tag, tag[setup.words], frame[BEST], high == INFINITY, nodes - frame[NODES])


@inline
def _finishing(frame: Any, setup: Setup) -> bool:
    """Whether the frame's moves are only those that meet its present target."""
    return setup.forcing != 0 and -FINISH_PLIES - 1 <= frame[TARGET] < 0


@inline
def _list_forcing(game: Game, frame: Any, codes: Array, setup: Setup) -> None:
    plies = -frame[TARGET] - 1 if frame[TARGET] < 0 else frame[TARGET] - 2 & -2
    frame[COUNT] = game.forcing(game.params, _row(frame, setup), plies, codes)
    if _finishing(frame, setup):
        frame[BEST] = frame[TARGET] - 2  # what the other moves may be worth
    frame[HINT] = frame[HINT] or _hint_of(frame[KILLER])


@inline
def _sure_value(game: Game, tablebases: LookUp, row: Array) -> Any:
    """Where a tablebase ends the search: the end that either player can force, or else 0."""
    result = calling.value(game, row)
    if result == ONGOING and len(tablebases.cached.tiers):
        for high in (False, True):
            result = held(game, tablebases, row, high)
            if result == ONGOING or (result < 0 if high else result > 0):
                return result
        return 0
    return result


@inline
def _guess(
    game: Game, tablebases: LookUp, room: Room, frame: Any, code: int, setup: Setup
) -> tuple[float, int]:
    """How good a move looks, by `estimate` or else by how few of its replies leave the game open.
    Also counts those that it played."""
    width = room.frames.shape[1]
    child, grandchild = _row(advance(frame, width), setup), _row(advance(frame, 2 * width), setup)
    sign = 1 if calling.play(game, _row(frame, setup), code, child) else -1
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
def _sort_moves(game: Game, tablebases: LookUp, room: Room, frame: Any, setup: Setup) -> int:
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
def _wants_sorting(frame: Any, setup: Setup) -> bool:
    """Not before the hinted move has failed."""
    if frame[SORTED] or frame[TRIED] < (frame[HINT] != 0):
        return False
    return bool(setup.estimated or (abs(frame[TARGET]) > RANKED_PLIES and not setup.forcing))


@inline
def _put_hint_first(frame: Any, codes: Array) -> None:
    for place in range(frame[COUNT] if frame[HINT] else 0):
        code = codes[place]
        if _hint_of(code) == frame[HINT]:
            for gap in range(place, 0, -1):
                codes[gap] = codes[gap - 1]
            codes[0] = code
            return
    frame[HINT] = 0


@inline
def _list_moves(game: Game, room: Room, frame: Any, setup: Setup) -> bool:
    """False if `codes` is too short for them."""
    space = len(room.codes) - frame[FIRST]
    if space < setup.max_moves:
        return False
    codes = codes_at(advance(pointer_to(room.codes), frame[FIRST] // 2), space)  # an even place
    if setup.forcing:
        _list_forcing(game, frame, codes, setup)
    else:
        frame[COUNT] = calling.moves(game, _row(frame, setup), codes)
    if frame[COUNT] > space:
        return False
    frame[SORTED] = False
    _put_hint_first(frame, codes)
    return True


@inline
def _try_move(
    game: Game,
    tablebases: LookUp,
    table: TranspositionTable,
    frame: Any,
    child: Any,
    code: int,
    setup: Setup,
) -> int:
    """Play a move into the next frame, and take in its score if that is known well enough."""
    same = calling.play(game, _row(frame, setup), code, _row(child, setup))
    frame[TRIED], frame[SAME] = frame[TRIED] + 1, same
    threshold = frame[HEADER + setup.words] if same else 1 - frame[HEADER + setup.words]
    wanted = frame[TARGET] if same else 1 - frame[TARGET]
    wanted += 1 if wanted < 0 else -1
    low, high = _blank(wanted, setup)
    result = calling.value(game, _row(child, setup))
    if result != ONGOING and not is_value(result, setup.extreme):
        return BAD_VALUE
    if result == ONGOING and len(tablebases.cached.tiers):
        result = held(game, tablebases, _row(child, setup), threshold <= 0)
    if result != ONGOING:
        low = high = _ending(result, threshold)
    elif low < wanted <= high:
        if setup.symmetric:
            game.canonical(game.params, _row(child, setup))
        child[HEADER + setup.words] = threshold
        low, high = _recall(table, child, wanted, setup)
    if low < wanted <= high:
        return OPEN
    frame[BEST] = max(frame[BEST], _seen(low if low >= wanted else high, same))
    return KNOWN


@inline
def _test(
    game: Game,
    tablebases: LookUp,
    table: TranspositionTable,
    room: Room,
    work: Work,
    max_nodes: int,
    setup: Setup,
) -> tuple[int, int]:
    """Test the first frame. Returns how that ended, and the number of positions that it met."""
    width, codes, root = room.frames.shape[1], room.codes, pointer_to(room.frames)
    frame, ply, nodes, next_met = root, 0, 0, 0
    stop = recast(pointer_to(work.stop), np.uint8)
    frame[FIRST], frame[COUNT] = 0, 0
    while nodes < max_nodes and not load(stop, 0):
        child = advance(frame, width)
        if frame[COUNT] == 0:
            if ply + 3 > len(room.frames):
                return NEEDS_FRAMES, nodes
            frame[BEST], frame[TRIED], frame[NODES] = -INFINITY, 0, nodes
            if not _list_moves(game, room, frame, setup):
                return NEEDS_CODES, nodes
            if frame[COUNT] <= 0 and not _finishing(frame, setup):
                return _nonsense(root, frame, setup), nodes

        if frame[BEST] < frame[TARGET] and frame[TRIED] < frame[COUNT]:
            if _wants_sorting(frame, setup):
                nodes += _sort_moves(game, tablebases, room, frame, setup)
            code = codes[frame[FIRST] + frame[TRIED]]
            found, nodes = _try_move(game, tablebases, table, frame, child, code, setup), nodes + 1
            if nodes >= next_met:
                next_met = note_met(work.met, advance(child, HEADER), nodes)
            if found == BAD_VALUE:
                return _nonsense(root, frame, setup), nodes
            if found == OPEN:
                child[FIRST], child[COUNT] = (frame[FIRST] + frame[COUNT] + 1) & -2, 0
                frame, ply = child, ply + 1
            continue

        if frame[BEST] >= frame[TARGET]:
            frame[KILLER] = codes[frame[FIRST] + frame[TRIED] - 1]
        _remember(table, frame, nodes, work.hard, setup)
        if frame[GOAL] <= frame[BEST] < frame[TARGET]:  # the attacker tries more plies
            frame[COUNT] = 0 if _finishing(frame, setup) else frame[COUNT]
            frame[TARGET], frame[BEST], frame[TRIED] = frame[BEST], -INFINITY, 0
        elif ply == 0:
            return DONE, nodes
        else:
            bound = frame[BEST]
            frame, ply = advance(frame, -width), ply - 1
            frame[BEST] = max(frame[BEST], _seen(bound, frame[SAME]))
    return INTERRUPTED, nodes


@inline
def _nonsense(root: Any, frame: Any, setup: Setup) -> int:
    """Leaves the position in the first frame."""
    copy_words(advance(root, HEADER), advance(frame, HEADER), setup.words)
    return NONSENSE


_KERNELS = MOVES, PLAY, VALUE, CANONICAL, ESTIMATE, FORCING, WORDS, *LOOK_UP


@driver(types.UniTuple(types.int64, 2)(*_KERNELS, SETUP, TABLE, ROOM, WORK), lean=True)
def run_tests(
    moves: Any, play: Any, value: Any, canonical: Any, estimate: Any, forcing: Any, params: Array,
    cached: Cached, tier: Any, key: Any, setup: Setup, table: TranspositionTable, room: Room,
    work: Work,
) -> tuple[int, int]:  # fmt: skip
    """Returns how the last test ended, and the number of tasks that need no more work."""
    game = Game(params, setup.entries, moves, play, value, canonical, estimate, None, forcing)
    tablebases, root, left = LookUp(cached, tier, key), pointer_to(room.frames), work.max_nodes
    for place in range(len(work.tasks)):
        task = work.tasks[place]
        copy_words(advance(root, HEADER), pointer_to(work.rows[place]), setup.words)
        if setup.symmetric:
            canonical(params, _row(root, setup))
        root[HEADER + setup.words] = task[THRESHOLD]
        task[BOUND] = _recall(table, root, task[ASKED], setup)[1]
        if task[BOUND] >= task[ASKED]:
            max_nodes = min(task[MAX_NODES] - task[SPENT], left)
            outcome, nodes = _test(game, tablebases, table, room, work, max_nodes, setup)
            task[SPENT] += nodes
            left -= nodes
            if outcome == INTERRUPTED and task[SPENT] >= task[MAX_NODES]:
                continue
            if outcome != DONE:
                return outcome, place
            task[BOUND] = root[BEST]
            if root[BEST] >= root[TARGET]:
                play(params, _row(root, setup), root[KILLER], work.children[place])
        task[ENDED] = True
    return DONE, len(work.tasks)
