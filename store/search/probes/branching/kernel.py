"""Null-window alpha-beta search, for a game that has a `branch` kernel.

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
from ....rules.kernels.drivers import WORDS
from ....values import Array
from ..table import SHAPE, Shape
from ..thresholds import next_threshold
from . import frames
from .children import NOTHING, Tables, remember, sift, take_best
from .frames import Frame

# The columns of a task, which is what is asked and known about one position.
ALPHA, BETA, PROVEN_LOW, PROVEN_HIGH, SPENT = range(5)

inline(next_threshold)


@inline
def _test(
    branch: Any, params: Any, tables: Tables, root: Frame, state: int, target: int, max_nodes: int,
    stop: Any,
) -> tuple[bool, int, int]:  # fmt: skip
    """Whether the test ended, its bound, and the number of positions that it opened."""
    frame, ply, nodes = root, 0, 0
    while nodes < max_nodes and not load(stop, 0):
        frames.list_children(branch, params, state, target, frame)
        nodes += 1

        best = sift(tables, frame, target)
        child = NOTHING if best >= target else take_best(frame)
        while child == NOTHING:
            if ply == 0:
                return True, best, nodes
            bound, child_target, ply = best, target, ply - 1
            frame, target, best, child, nodes_before = frames.go_back(frame)
            remember(tables, frame, child, child_target, bound, nodes - nodes_before)
            best = max(best, bound if frames.keeps_turn(frame, child) else -bound)
            child = NOTHING if best >= target else take_best(frame)

        state, same = frames.state_of(frame, child), frames.keeps_turn(frame, child)
        frame, ply = frames.call(frame, target, best, child, nodes), ply + 1
        target = target if same else 1 - target
    return False, 0, nodes


_NUMBER, _NUMBERS, _MATRIX = types.int64, types.int64[::1], types.int64[:, ::1]
_ROOM = _NUMBER, _NUMBERS, SHAPE, _NUMBERS, _MATRIX, _NUMBERS


@driver(
    _NUMBER(BRANCH, WORDS, *_ROOM, _NUMBERS, _MATRIX, _NUMBER, _NUMBER, types.uint8[::1]), lean=True
)
def narrow(
    branch: Any, params: Array, capacity: int, slots: Array, shape: Shape, recent: Array,
    log: Array, stack: Array, states: Array, tasks: Array, each: int, max_nodes: int, stop: Array,
) -> int:  # fmt: skip
    """Work on the tasks in turn, with so many nodes for `each` and `max_nodes` for all. Returns the
    number that are finished."""
    tables = Tables(pointer_to(slots), shape, pointer_to(recent), log)
    spent = 0
    for row in range(len(tasks)):
        task = tasks[row]
        while task[SPENT] < each:
            low, high = task[PROVEN_LOW], task[PROVEN_HIGH]
            if low >= task[BETA] or high <= task[ALPHA] or low >= high:
                break
            low, high = max(low, task[ALPHA]), min(high, task[BETA])
            target = next_threshold(min(low, high - 1), high, True)
            ended, bound, nodes = _test(
                branch, pointer_to(params), tables, Frame(pointer_to(stack), capacity), states[row],
                target, min(each - task[SPENT], max_nodes - spent),
                recast(pointer_to(stop), np.uint8),
            )  # fmt: skip
            task[SPENT] += nodes
            spent += nodes
            if not ended:
                return row
            task[PROVEN_LOW if bound >= target else PROVEN_HIGH] = bound
    return len(tasks)
