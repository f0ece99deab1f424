"""A frame's children: what the tables know of them, and the order in which the rest are tried."""

from typing import Any, NamedTuple

from ....native.atomics import prefetch
from ....native.bits import lowest_bit_index
from ....native.jit import inline
from ....native.lanes import LANES, greatest, lane_bits, lane_numbers, read, where, write
from ....rules.kernels.branching import HIGH, LOW, RANK, SAME
from ....rules.results import VALUES
from ....values import INFINITY, Array
from .. import hard
from ..table import Shape, bucket_of, hash_of, look_up, record, work_of
from .frames import Frame, field, hashes_of, is_late, keeps_turn, queue_of, tag_of
from .recent import look_up_recent, record_recent

PLACE_BITS = 24
PLACE_MASK = 2**PLACE_BITS - 1
"""An item of a frame's queue is a child's rank, then its place, inverted: the first wins ties."""
NOTHING = -1


class Tables(NamedTuple):
    slots: Any
    shape: Shape
    recent: Any
    log: Array


@inline
def _recall(tables: Tables, frame: Frame, first: int, wanted: int) -> None:
    """Narrow some children's bounds from the main table. `wanted` has a bit for each."""
    hashes, waiting = hashes_of(frame), wanted
    while waiting:
        child = first + lowest_bit_index(waiting)
        hashes[child] = hash_of(tag_of(frame, child), 1)
        prefetch(bucket_of(tables.slots, tables.shape, hashes[child]))
        waiting &= waiting - 1
    lows, highs = field(frame, LOW), field(frame, HIGH)
    while wanted:
        child = first + lowest_bit_index(wanted)
        low, high = look_up(tables.slots, tables.shape, hashes[child], tag_of(frame, child))
        same = keeps_turn(frame, child)
        lows[child] = max(lows[child], low if same else -high)
        highs[child] = min(highs[child], high if same else -low)
        wanted &= wanted - 1


@inline
def sift(tables: Tables, frame: Frame, target: int) -> int:
    """Return a bound that passes the test, if a child has one.

    Else queue the children that need a search, and return the greatest high of the others.
    """
    lows, highs = field(frame, LOW), field(frame, HIGH)
    for first in range(0, frame.capacity, LANES):
        if lane_bits(read(lows, first) >= target):
            return int(greatest(read(lows, first)))
    best = -INFINITY
    for first in range(0, frame.capacity, LANES):
        wanted = read(highs, first) >= target
        if is_late(frame):
            low, high = look_up_recent(tables.recent, read(tag_of(frame, 0), first), wanted)
            same = read(field(frame, SAME), first) != 0
            low, high = where(same, low, 0 - high), where(same, high, 0 - low)
            low = where(wanted, low, -INFINITY)
            high = min(where(wanted, high, INFINITY), read(highs, first))
        else:
            _recall(tables, frame, first, lane_bits(wanted))
            low, high = read(lows, first), read(highs, first)
        if lane_bits(low >= target):
            return int(greatest(low))
        places = (lane_numbers() + first) ^ PLACE_MASK
        items = read(field(frame, RANK), first) << PLACE_BITS | places
        write(queue_of(frame), first, where(high >= target, items, NOTHING))
        best = max(best, greatest(where(high >= target, -INFINITY, high)))
    return best


@inline
def take_best(frame: Frame) -> int:
    """Take the child of the greatest rank from the queue, or `NOTHING`."""
    queue = queue_of(frame)
    items = read(queue, 0)
    for first in range(LANES, frame.capacity, LANES):
        items = max(items, read(queue, first))
    item = greatest(items)
    if item == NOTHING:
        return NOTHING
    child: int = ~item & PLACE_MASK
    queue[child] = NOTHING
    return child


@inline
def remember(tables: Tables, frame: Frame, child: int, target: int, bound: int, nodes: int) -> None:
    """Record how a child's own test came out, and how many nodes that took."""
    low = bound if bound >= target else -tables.shape.extreme
    high = tables.shape.extreme if bound >= target else bound
    tag = tag_of(frame, child)
    if is_late(frame):
        record_recent(tables.recent, tag[0], low, high)
    else:
        record(tables.slots, tables.shape, hashes_of(frame)[child], tag, low, high, work_of(nodes))
        hard.note(tables.log, tag, VALUES, bound, bound >= target, nodes)
