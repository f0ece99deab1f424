"""The stack of an alpha-beta search, which has a frame for each ply.

A frame is a header and then fields with room for `capacity` children: first those that
`branching` describes, then the search's own.
"""

from typing import Any, NamedTuple

from ....native.jit import inline
from ....native.pointers import advance
from ....rules.kernels.branching import HIGH, LOW, MOVE, RANK, SAME, STATE, TAG
from ....values import INFINITY, Array

TARGET, BEST, CHILD, NODES, LATE = range(5)
HEADER = 8
"""As long as a cache line, which keeps the fields aligned."""

HASHES, QUEUE, FIELDS = range(TAG + 1, TAG + 4)


class Frame(NamedTuple):
    """One position under test. The functions below are all that know where its parts are."""

    at: Any
    capacity: int


@inline
def frame_words(capacity: int) -> int:
    return HEADER + FIELDS * capacity


@inline
def field(frame: Frame, number: int) -> Any:
    """A word for each child."""
    return advance(frame.at, HEADER + number * frame.capacity)


@inline
def state_of(frame: Frame, child: int) -> Any:
    return field(frame, STATE)[child]


@inline
def tag_of(frame: Frame, child: int) -> Any:
    return advance(field(frame, TAG), child)


@inline
def hashes_of(frame: Frame) -> Any:
    return field(frame, HASHES)


@inline
def queue_of(frame: Frame) -> Any:
    return field(frame, QUEUE)


@inline
def keeps_turn(frame: Frame, child: int) -> Any:
    return field(frame, SAME)[child]


@inline
def is_late(frame: Frame) -> Any:
    return frame.at[LATE]


@inline
def call(frame: Frame, target: int, best: int, child: int, nodes: int) -> Frame:
    """Put a test aside, and give the frame for its child's."""
    header = frame.at
    header[TARGET], header[BEST], header[CHILD], header[NODES] = target, best, child, nodes
    return Frame(advance(header, frame_words(frame.capacity)), frame.capacity)


@inline
def go_back(frame: Frame) -> tuple[Frame, int, int, int, int]:
    """What was given to the `call` that made this frame."""
    header = advance(frame.at, -frame_words(frame.capacity))
    return Frame(header, frame.capacity), header[TARGET], header[BEST], header[CHILD], header[NODES]


@inline
def list_children(branch: Any, params: Any, state: int, target: int, frame: Frame) -> None:
    frame.at[LATE] = branch(params, state, target, field(frame, LOW))


def listed(stack: Array, capacity: int) -> list[list[int]]:
    """The low, high, rank and move of each child in a stack's first frame."""
    fields = stack[HEADER:][: STATE * capacity].reshape(STATE, -1)
    rows: list[list[int]] = fields[[LOW, HIGH, RANK, MOVE]].T[fields[HIGH] > -INFINITY].tolist()
    return rows
