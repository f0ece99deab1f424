"""Null-window alpha-beta search, compiled, for any game without loops.

A *test* asks whether a position's value is at least a target, and returns a bound:

    bound >= target   means   value >= bound
    bound <  target   means   value <= bound

It is this, with a stack of frames in place of the recursion:

    def test(position, target):
        best = sift(children(position))        # what is known of them without a search
        while best < target and (child := take_best()):
            bound = test(child, 1 - target)
            remember(child, bound)
            best = max(best, -bound)
        return best

After an extra turn, the target and the bound pass unchanged.
"""

from typing import Any

import numpy as np
from numba import types

from ....native.atomics import load
from ....native.jit import driver, inline
from ....native.pointers import pointer_to, recast
from ....rules.kernels.branching import BRANCH
from ....rules.kernels.drivers import MOVES, PLAY, STATES, VALUE, WORDS
from ....values import Array
from ..table import SHAPE, Shape
from ..thresholds import next_threshold
from . import frames
from .children import NOTHING, Tables, remember, sift, take_best
from .frames import SIZES, TOO_LONG, Frame, Sizes

# How a test ended, if not by a fault. After a fault, the stack begins with the position at fault.
DONE, INTERRUPTED = 1, 0

# The columns of a task, which is what is asked and known about one position.
ALPHA, BETA, PROVEN_LOW, PROVEN_HIGH, SPENT = range(5)

inline(next_threshold)


@inline
def _test(
    branch: Any, legal: Any, play: Any, value: Any, params: Array, tables: Tables, root: Frame,
    state: Any, target: int, max_nodes: int, stop: Any,
) -> tuple[int, int, int]:  # fmt: skip
    """How the test ended, its bound, and the number of positions that it opened."""
    frame, ply, nodes, extreme = root, 0, 0, tables.shape.extreme
    while nodes < max_nodes and not load(stop, 0):
        fault = TOO_LONG if ply >= root.sizes.plies else 0
        if branch is not None:
            frames.list_by_branch(branch, pointer_to(params), state, target, frame)
        if legal is not None:
            fault = fault or frames.list_by_moves(
                legal, play, value, params, extreme, state, target, frame
            )
        if fault:
            for word in range(root.sizes.words):
                root.at[word] = state[word]
            return fault, 0, nodes
        nodes += 1

        best = sift(tables, frame, target)
        child = NOTHING if best >= target else take_best(frame)
        while child == NOTHING:
            if ply == 0:
                return DONE, best, nodes
            bound, child_target, ply = best, target, ply - 1
            frame, target, best, child, nodes_before = frames.go_back(frame)
            remember(tables, frame, child, child_target, bound, nodes - nodes_before)
            best = max(best, bound if frames.keeps_turn(frame, child) else -bound)
            child = NOTHING if best >= target else take_best(frame)

        state, same = frames.state_of(frame, child), frames.keeps_turn(frame, child)
        frame, ply = frames.call(frame, target, best, child, nodes), ply + 1
        target = target if same else 1 - target
    return INTERRUPTED, 0, nodes


def _narrow(
    branch: Any, legal: Any, play: Any, value: Any, params: Array, sizes: Sizes, slots: Array,
    shape: Shape, recent: Array, stack: Array, states: Array, tasks: Array, each: int,
    max_nodes: int, stop: Array,
) -> tuple[int, int]:  # fmt: skip
    """Work on the tasks in turn, with so many nodes for `each` and `max_nodes` for all.

    The game is either `branch` or the next three, and the others are None. Returns how the last
    test ended, and the number of tasks finished.
    """
    tables = Tables(pointer_to(slots), shape, pointer_to(recent))
    if branch is not None:
        # As a constant, this takes the loops over words out of the compiled code.
        sizes = Sizes(1, sizes.capacity, sizes.plies)
    spent = 0
    for row in range(len(tasks)):
        task = tasks[row]
        while task[SPENT] < each:
            low, high = task[PROVEN_LOW], task[PROVEN_HIGH]
            if low >= task[BETA] or high <= task[ALPHA] or low >= high:
                break
            low, high = max(low, task[ALPHA]), min(high, task[BETA])
            target = next_threshold(min(low, high - 1), high)
            outcome, bound, nodes = _test(
                branch, legal, play, value, params, tables, Frame(pointer_to(stack), sizes),
                pointer_to(states[row]), target, min(each - task[SPENT], max_nodes - spent),
                recast(pointer_to(stop), np.uint8),
            )  # fmt: skip
            task[SPENT] += nodes
            spent += nodes
            if outcome != DONE:
                return outcome, row
            task[PROVEN_LOW if bound >= target else PROVEN_HIGH] = bound
    return DONE, len(tasks)


def _signature(*kernels: Any) -> Any:
    numbers, number = types.int64[::1], types.int64
    return types.UniTuple(number, 2)(
        *kernels, WORDS, SIZES, numbers, SHAPE, numbers, numbers, STATES, types.int64[:, ::1],
        number, number, types.uint8[::1],
    )  # fmt: skip


narrow_branching = driver(_signature(BRANCH, types.none, types.none, types.none))(_narrow)
narrow_plain = driver(_signature(types.none, MOVES, PLAY, VALUE))(_narrow)
