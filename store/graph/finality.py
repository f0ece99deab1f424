"""Finding out which bounds no further search can move, in a graph with loops.

Propagation runs on scratch bounds in which every unexpanded node has its own swapped: as if it
turned out as well as it can for whoever hopes to end the game through it. What the scratch bounds
then reach bounds the real ones for good, and is stored as their *reach*.

A pass may last for many batches and runs, since its marks and its work are committed with them.
The graph must not change meanwhile. Its results hold only all together, so they come last, at once.
"""

from functools import partial

import numpy as np

from ..db import passes
from ..db.outbox import Outbox
from ..db.passes import PassRecord
from ..db.schema import EXPANDED, NO_NODE, TERMINAL
from ..db.stack import PASS_STACKS
from ..values import Array, seen_by_parent
from .bounds import holds, is_final, reach
from .cache import Cache
from .layout import NEW_REACH
from .propagation import OUTLOOK
from .scratch import Scratch

MARKING, PROPAGATING, HOLDING = range(3)


def find_reach(cache: Cache, root: int, *, everywhere: bool = False) -> int:
    """Store the reach of the open nodes below a root, and return how many were looked at.

    No cascade may be pending. `everywhere` is for a root below which all is expanded: it takes in
    the nodes that lie only below final ones, too.
    """
    resume(cache)
    if (root, everywhere) not in cache.passes:
        started = Pass(cache, PassRecord(root, 0, MARKING, everywhere))
        started.enter(cache.load(np.array([root])))
        started.finish()
    return cache.passes[root, everywhere]


def find_all_reach(cache: Cache) -> None:
    """The same for all nodes, in one pass."""
    started = Pass(cache, PassRecord(NO_NODE, 0, MARKING, False))
    for slots in cache.everything():
        started.enter(slots)
    started.finish()


def resume(cache: Cache) -> None:
    """Finish the pass that is under way, if any, whichever run began it."""
    if cache.stored_pass is not None:
        Pass(cache, cache.stored_pass, resumed=True)
        cache.stored_pass = None
    if isinstance(cache.overlay, Pass):
        cache.overlay.finish()


def abandon(cache: Cache) -> None:
    if isinstance(cache.overlay, Pass):
        cache.overlay.close()


class Pass(Scratch):
    """A mark's `low` and `high` become the node's reach, and its `top` says that they are news."""

    def __init__(self, cache: Cache, record: PassRecord, *, resumed: bool = False) -> None:
        super().__init__(cache)
        self._root, self._size, self._phase, self._everywhere = record
        self._unvisited, self._work, self._region = map(cache.stack, PASS_STACKS)
        self._saved = self.spilled = resumed
        self.admit(cache.ws.nodes["id"][: cache.ws.count])

    def _home(self) -> Outbox:
        return self.cache.outbox

    def save(self) -> None:
        self._write_marks()
        record = PassRecord(self._root, self._size, self._phase, self._everywhere)
        self.cache.outbox.add(partial(passes.save, record=record))
        self._saved = True

    def evict(self) -> None:
        self.spilled = True

    def close(self) -> None:
        super().close()
        for stack in (self._unvisited, self._work, self._region):
            stack.clear()
        if self._saved:
            self.cache.outbox.add(passes.forget)

    def finish(self) -> None:
        cache = self.cache
        if self._phase == MARKING:
            for slots in self.waves(self._unvisited):
                self._size += len(slots)
                self.enter(self.unmarked(cache.ws.fan(cache.load_children(slots)).children))
            self._phase = PROPAGATING
        if self._phase == PROPAGATING:
            self.propagate(self._work, OUTLOOK)
            self._phase = HOLDING
        for slots in self.waves(self._region):
            self._find_holds(cache.load_children(slots))
        self._publish()
        self.close()
        cache.passes[self._root, self._everywhere] = self._size

    def enter(self, slots: Array) -> None:
        nodes = self.cache.ws.records(slots)
        wanted = ~is_final(nodes)
        if self._everywhere:  # all below a node that an earlier full solve reached is final
            wanted |= (nodes["kind"] != TERMINAL) & ~np.isin(nodes["sweep"], list(self.cache.swept))
        slots, nodes = slots[wanted], nodes[wanted]
        expanded = nodes["kind"] == EXPANDED
        self.mark(
            slots,
            low=np.where(expanded, nodes["low"], nodes["high"]),
            high=np.where(expanded, nodes["high"], nodes["low"]),
        )
        self._unvisited.push(nodes["id"][expanded])
        for stack in (self._work, self._region):
            stack.push(nodes["id"][expanded & ~is_final(nodes)])

    def _find_holds(self, slots: Array) -> None:
        ws = self.cache.ws
        nodes, marks = ws.records(slots), ws.scratch.take(slots)
        ceiling, floor = reach(nodes)
        tighter = (marks["low"] < ceiling) | (marks["high"] > floor)
        slots, nodes = slots[tighter], nodes[tighter]
        nodes["high_reach"] = marks["high"][tighter]

        # The stored `high` can mislead a mover who is content with endless play. The scratch holds.
        fan = ws.fan(slots)
        children, child_marks = ws.records(fan.children), ws.scratch.take(fan.children)
        low, high = (
            np.where(child_marks["marked"], child_marks[b], children[b]) for b in ("low", "high")
        )
        _, kept = seen_by_parent(low, high, fan.same_player)
        holding = np.flatnonzero(kept == fan.greatest(kept)[fan.rows])[::-1]
        nodes["hold"][fan.rows[holding]] = children["id"][holding]
        self.mark(slots, top=1, hold=np.where(holds(nodes), nodes["hold"], NO_NODE))

    def _publish(self) -> None:
        cache, ws = self.cache, self.cache.ws
        if self.spilled:
            self.save()
            cache.outbox.add(passes.publish)
            cache.flush()
        slots = np.flatnonzero(ws.scratch["top"][: ws.count])
        for name, mark in (("low_reach", "low"), ("high_reach", "high"), ("hold", "hold")):
            ws.nodes[name][slots] = ws.scratch[mark][slots]
        if not self.spilled:
            ws.touch(slots, NEW_REACH)
