"""Negamax in Python. `null_window` says what a test and a score are.

`search` is given a position whose entry has `low < goal <= high`, and ends with one in `found` that
has `low >= goal` or `high < goal`. Always `low <= score <= high`. It is a generator, which yields a
child in place of calling itself, so that a search can pause, and go deeper than Python's stack.
Calls cost much here, so none is made for a move but to the game.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any, TypeAlias

from ....rules.interface import Rules
from ....rules.results import VALUES
from ....values import INFINITY
from ..null_window import NEVER
from .entries import HARD_NODES, UNKNOWN, Entries, Entry
from .ordering import CREDIT_A_NODE, HINT, RANKED_SIZE, SCANNED_PLIES, Ordering

Call: TypeAlias = tuple[Any, Hashable, Entry, int, int]
"""A position, its key, its entry, its goal and its ply."""


class Negamax(ABC):
    """The searches of one test."""

    found: Entry

    def __init__(self, rules: Rules, entries: Entries, ordering: Ordering) -> None:
        self._rules, self._entries, self._ordering = rules, entries, ordering
        game = entries.objects
        self._methods = game.play, game.value, game.same_player, game.key
        self.nodes = 0

    @abstractmethod
    def entry(self, key: Hashable, goal: int) -> Entry: ...

    @abstractmethod
    def search(
        self, position: Any, key: Hashable, entry: Entry, goal: int, ply: int
    ) -> Iterator[Call]: ...

    def _failed(self, position: Any, entry: Entry, best: int) -> Entry:
        if best == -INFINITY:
            self._rules.refuse(self._entries.objects.stored([position])[0])
        return entry[0], best, entry[2], entry[3]


class ForValue(Negamax):
    def __init__(self, rules: Rules, entries: Entries, ordering: Ordering) -> None:
        super().__init__(rules, entries, ordering)
        self._table, self._blank = entries.tables[VALUES], entries.blank
        self._bounds = entries.objects.bounds
        self._guided = entries.objects.estimate is not None

    def entry(self, key: Hashable, goal: int) -> Entry:
        return self._table.get(key, self._blank)

    def search(
        self, position: Any, key: Hashable, entry: Entry, goal: int, ply: int
    ) -> Iterator[Call]:
        play, value, same_player, key_of = self._methods
        table, ordering, first, best = self._table, self._ordering, self.nodes, -INFINITY
        scanned = 0
        if entry[0] >= goal:
            moves = ordering.known_first(position, [table])
        elif entry[2] is not None:
            moves = ordering.hinted(position)
        elif ply >= SCANNED_PLIES:
            moves = ordering.moves(position)
        elif self._guided and ordering.sizes[ply] >= RANKED_SIZE:
            ranked, scanned = ordering.ranked(position, goal, ply)
            moves = iter(ranked)
        elif ordering.credits[ply] > 0:
            moves, scanned = ordering.scanned(position, goal, ply)
        else:
            moves = ordering.moves(position)
            ordering.credits[ply] += CREDIT_A_NODE
        self.nodes += scanned
        for move in moves:
            self.nodes += 1
            if move is HINT:
                child, same = entry[2], entry[3]
            else:
                child = play(position, move)
                same = same_player and same_player(position, move, child)
            child_key, wanted = key_of(child) if key_of else child, goal if same else 1 - goal
            if (known := table.get(child_key)) is None:
                if (result := value(child)) is not None:
                    known = table[child_key] = ordering.ending(result, child)
                elif self._bounds is None:
                    known = self._blank
                else:
                    known = table[child_key] = (*self._bounds(child), None, None)
            if known[0] < wanted <= known[1]:
                yield child, child_key, known, wanted, ply + 1
                known = self.found
            bound = known[0] if known[0] >= wanted else known[1]
            if (bound := bound if same else -bound) > best and (best := bound) >= goal:
                entry = (best, entry[1], child, same)
                break
        else:
            entry = self._failed(position, entry, best)
        self.found = table[key] = entry
        if ply < SCANNED_PLIES:
            ordering.sizes[ply] += (self.nodes - first - scanned - ordering.sizes[ply]) / 16
        if (nodes := self.nodes - first) >= self._entries.gossip_nodes:
            self._entries.recent.append((VALUES, key, entry))
        if nodes >= HARD_NODES:
            self._entries.note_hard(VALUES, key, position, entry, best >= goal, nodes)


class ForWin(Negamax):
    """Counts the plies to a win of at least some size. A goal below 0 is an attacker's."""

    def __init__(self, rules: Rules, entries: Entries, ordering: Ordering, win: int) -> None:
        super().__init__(rules, entries, ordering)
        self._win, self._tables = win, [entries.tables[1 - win], entries.tables[win]]

    def entry(self, key: Hashable, goal: int) -> Entry:
        return self._tables[goal < 0].get(key, UNKNOWN[goal < 0])

    def search(
        self, position: Any, key: Hashable, entry: Entry, goal: int, ply: int
    ) -> Iterator[Call]:
        play, value, same_player, key_of = self._methods
        tables, ordering = self._tables, self._ordering
        while True:
            target, first, best = entry[1] if goal < 0 else goal, self.nodes, -INFINITY
            if entry[0] >= goal:
                moves = ordering.known_first(position, tables)
            else:
                moves = ordering.moves(position) if entry[2] is None else ordering.hinted(position)
            for move in moves:
                self.nodes += 1
                if move is HINT:
                    child, same = entry[2], entry[3]
                else:
                    child = play(position, move)
                    same = same_player and same_player(position, move, child)
                wanted = target if same else 1 - target
                wanted += 1 if wanted < 0 else -1
                if (result := value(child)) is not None:
                    known = _decided(ordering.ending(result, child)[0], self._win, wanted < 0)
                elif -2 < wanted < 3:  # at the horizon
                    known = UNKNOWN[wanted < 0]
                else:
                    child_key = key_of(child) if key_of else child
                    known = tables[wanted < 0].get(child_key) or UNKNOWN[wanted < 0]
                    if known[0] < wanted <= known[1]:
                        yield child, child_key, known, wanted, ply + 1
                        known = self.found
                bound = known[0] if known[0] >= wanted else known[1]
                bound = bound if same else -bound
                if -NEVER < bound < NEVER:
                    bound += 1 if bound > 0 else -1
                if bound > best and (best := bound) >= target:
                    entry = (best, entry[1], child, same)
                    break
            else:
                entry = self._failed(position, entry, best)
            self.found = tables[goal < 0][key] = entry
            nodes, number = self.nodes - first, self._win if goal < 0 else 1 - self._win
            if nodes >= self._entries.gossip_nodes:
                self._entries.recent.append((number, key, entry))
            if nodes >= HARD_NODES:
                self._entries.note_hard(number, key, position, entry, best >= target, nodes)
            if not goal <= best < target:  # or else the attacker tries again, with more plies
                return


def _decided(value: int, win: int, attacking: bool) -> Entry:
    """A terminal position's entry, where plies are counted."""
    if attacking:
        return (-1, -1, None, None) if value >= win else (-NEVER, -NEVER, None, None)
    return (1, 1, None, None) if -value >= win else (NEVER, NEVER, None, None)
