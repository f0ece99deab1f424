"""What a store knows about positions and their moves."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..db import lookup, records
from ..db.database import Database
from ..db.lookup import Row, signed_keys, unsigned
from ..graph.bounds import clamped, holds, is_final, result
from ..rules.identity import Identity
from ..rules.interface import Rules, Successor
from ..tablebase import outcomes
from ..tablebase.outcomes import NO_DISTANCE
from ..tablebase.reading import Tablebases
from ..values import (
    INFINITY,
    ONGOING,
    Array,
    Asked,
    stack_states,
    states_from_bytes,
    states_to_bytes,
)
from . import notebook
from .best_move import Proven, concluded
from .results import Move, Position, bound
from .tablebase_cache import TablebaseCache

KEY, LOW, HIGH, FINAL, VALUE, TERMINAL, EXPANDED, BEST_KEY, VISITS, MEAN = range(10)
DISTANCE, STATE = 10, 11
POSITIONS_A_LOOKUP = 500


class Family(NamedTuple):
    """A position and its moves by the rules. The lists have the position, then each child."""

    successors: list[Successor]
    keys: list[int]
    states: list[bytes]
    values: list[int]


class Answers:
    """`rules` is None for a store whose rules are not at hand: its moves are then its edges."""

    def __init__(self, identity: Identity, rules: Rules | None) -> None:
        self._identity = identity
        self._rules = rules
        self.tablebase_cache = TablebaseCache(rules)

    def by_position(self, database: Database, asked: list[Asked]) -> list[Position]:
        answers, tablebases = [], self.tablebase_cache.tablebases(database)
        trusting = self._trusting(database)
        for start in range(0, len(asked), POSITIONS_A_LOOKUP):
            part = asked[start : start + POSITIONS_A_LOOKUP]
            families = [self._family(one) for one in part]
            keys = [key for family in families for key in family.keys]
            rows = lookup.positions(database, keys, states=True)
            edges = lookup.moves(database, [family.keys[0] for family in families])
            if tablebases:
                self._add_entries(tablebases, families, rows)
            for one, family in zip(part, families, strict=True):
                row, stored = self._row(family, 0, rows)
                moves = self._legal_moves(family, rows, edges.get(row[KEY], []) if stored else [])
                binding = self._binding(database, row)
                found = self._position(one.text, row, moves, stored=stored, binding=binding)
                # A distance is proved to the game's real end.
                if trusting and found.distance is None and self._says_something(found):
                    found = notebook.drawable(replace(found, trusts=["bounds"]), self._rules)
                answers.append(found)
        return answers

    def _trusting(self, database: Database) -> bool:
        may = self._identity.has_rules if self._rules is None else self._rules.has_bounds
        return may and records.rests_on_bounds(database)

    def _says_something(self, position: Position) -> bool:
        most = bound(self._identity.extreme)
        known = {(position.low, position.high), *((move.low, move.high) for move in position.moves)}
        return known != {(-most, most)}

    def by_key(self, database: Database, keys: Array) -> list[Position | None]:
        """Reads all that the answers need now, and leaves writing text and moves for later."""
        states = self._rules is not None
        rows = lookup.positions(database, keys, states=states)
        edges = lookup.moves(database, [key for key, row in rows.items() if row[EXPANDED]])
        binding = {key for key in edges if self._binding(database, rows[key])}
        finish = partial(self._finish, rows, edges, binding)
        propagating = lookup.is_propagating(database)
        tabled, trusting = self._tabled(database, rows), self._trusting(database)

        def begun(row: Row) -> Position:
            """Its bounds wait too, if its moves may show more than its own row does."""
            if row[KEY] in tabled:
                return tabled[row[KEY]]
            lags = not row[FINAL] and (propagating if row[EXPANDED] else states)
            facts = _facts(row, True)
            position = object.__new__(Position)
            known = {name: facts[name] for name in ("key", "distance")} if lags else facts
            if trusting and row[DISTANCE] is None:
                known["trusts"] = ["bounds"]
            object.__setattr__(position, "__dict__", known | {"_finish": finish})
            return position

        return [begun(row) if row else None for row in map(rows.get, signed_keys(keys))]

    def _tabled(self, database: Database, rows: dict[int, Row]) -> dict[int, Position]:
        """Answers for those that a tablebase holds, since their moves need the database."""
        rules = self._rules
        if rules is None or not (tablebases := self.tablebase_cache.tablebases(database)):
            return {}
        states = states_from_bytes([row[STATE] for row in rows.values()])
        held = tablebases.find(states)["held"]
        asked = [Asked(rules.format(state), state) for state in states[held == 1]]
        return dict(zip(compress(rows, held), self.by_position(database, asked), strict=True))

    def _add_entries(
        self, tablebases: Tablebases, families: list[Family], rows: dict[int, Row]
    ) -> None:
        """Make rows for the members that a tablebase holds, in place of their nodes'."""
        found = tablebases.find(states_from_bytes([s for f in families for s in f.states]))
        ends = np.cumsum([len(family.keys) for family in families])
        for family, entries in zip(families, np.split(found, ends[:-1]), strict=True):
            best = _best_key(family, entries) if entries["held"][0] else None
            for place in np.flatnonzero(entries["held"]).tolist():
                low, high, distance, _ = entries[place].item()
                row, key = self._row(family, place, rows)[0], family.keys[place]
                mean = row[MEAN] and float(clamped(row[MEAN], low, high, self._identity.extreme))
                rows[key] = (
                    key, bound(low), bound(high), True, result(low, high), False,
                    row[EXPANDED], row[BEST_KEY] if place and key != family.keys[0] else best,
                    row[VISITS], mean, None if distance == NO_DISTANCE else distance,
                    family.states[place],
                )  # fmt: skip

    def unknown(self, key: int) -> Position:
        return self._position(None, self._blank(key, ONGOING), [], stored=False, binding=False)

    def _finish(
        self, rows: dict[int, Row], edges: dict[int, list[Row]], binding: set[int], key: int
    ) -> dict[str, Any]:
        key -= key >> 63 << 64
        row, own_edges, text = rows[key], edges.get(key, []), None
        children = {edge[2]: self._child(edge) for edge in own_edges}
        if self._rules is None:
            moves = [
                _move(name, None, children[child], same_player, visits, prior)
                for _, name, child, same_player, visits, prior, *_ in sorted(own_edges)
            ]
        else:
            state = states_from_bytes([row[STATE]])[0]
            text = self._rules.format(state)
            moves = self._legal_moves(self._family(Asked(text, state)), children, own_edges)
        found = vars(self._position(text, row, moves, stored=True, binding=key in binding))
        return {name: value for name, value in found.items() if name != "trusts"}

    def _position(
        self, text: str | None, row: Row, moves: list[Move], *, stored: bool, binding: bool
    ) -> Position:
        own = Position(text, **_facts(row, stored), moves=moves, best_move=None, best_by=None)
        key = None if row[BEST_KEY] is None else unsigned(row[BEST_KEY])
        # Two moves to one child differ if only one of them keeps the turn.
        named = sorted((move for move in moves if move.key == key), key=lambda move: -move.low)
        proofs = [Proven(m.move, own.low, own.final, own.distance is not None) for m in named]
        found = concluded(own, proofs, self._identity, binding=binding)
        return notebook.drawable(found, self._rules)

    def _child(self, edge: Row) -> Row:
        """As much of the child's row as a move shows. The edge vouches for its state."""
        _, _, key, _, _, _, low, high, low_reach, high_reach, visits, mean, distance = edge
        fields = {"low": low, "high": high, "low_reach": low_reach, "high_reach": high_reach}
        final = is_final(fields)
        mean = float(clamped(mean, low, high, self._identity.extreme)) if visits else None
        bounds = bound(low), bound(high)
        return (key, *bounds, final, None, False, False, None, visits, mean, distance, None)

    def _family(self, asked: Asked) -> Family:
        rules = self._rules
        assert rules is not None
        over = rules.values(asked.state[None])[0] != ONGOING
        successors = [] if over else rules.successors(asked.state, asked.text)
        keys, states = rules.identify(stack_states([asked.state, *(s.state for s in successors)]))
        values = rules.values(states).tolist()
        return Family(successors, signed_keys(keys), states_to_bytes(states), values)

    def _row(self, family: Family, place: int, rows: dict[int, Row]) -> tuple[Row, bool]:
        """A member's row, and whether it is stored. A key that another position holds is not."""
        row = rows.get(family.keys[place])
        if row is not None and row[STATE] not in (None, family.states[place]):
            assert self._rules is not None
            pair = states_from_bytes([row[STATE], family.states[place]])
            row = row if self._rules.same_positions(pair[:1], pair[1:])[0] else None
        return row or self._blank(family.keys[place], family.values[place]), row is not None

    def _blank(self, key: int, value: int) -> Row:
        if value != ONGOING:
            return (key, value, value, True, value, True, False, None, 0, None, 0)
        most = bound(self._identity.extreme)
        return (key, -most, most, False, None, False, False, None, 0, None, None)

    def _legal_moves(
        self, family: Family, rows: dict[int, Row], edges: Iterable[Row]
    ) -> list[Move]:
        tried = {(child, bool(same)): (n, prior) for _, _, child, same, n, prior, *_ in edges}
        return [
            _move(
                move.move, move.position, self._row(family, place, rows)[0], move.same_player,
                *tried.get((family.keys[place], move.same_player), (0, None)),
            )
            for place, move in enumerate(family.successors, 1)
        ]  # fmt: skip

    def _binding(self, database: Database, row: Row) -> bool:
        """Whether a proof's move that does not win must stand against UCT's.

        Best play from a final position can pass through open ones, where a move that only looks
        better could throw away a draw. But whoever runs UCT from a position that is at
        least drawn wants to know how to get more.
        """
        low = -math.inf if row[LOW] is None else row[LOW]
        if row[FINAL] or low > 0 or not row[VISITS] or row[BEST_KEY] is None:
            return False
        if low == 0:
            return lookup.is_inner(database, row[KEY])
        high = math.inf if row[HIGH] is None else row[HIGH]
        least = lookup.high_reach(database, row[KEY]) if self._identity.loops else None
        return least is not None and holds(
            {"low": max(low, -INFINITY), "high": high, "high_reach": least}
        )


def _best_key(family: Family, entries: Array) -> int:
    """`entries` are a tablebase's, which holds the position."""
    values = np.array(family.values[1:])
    children = np.where(values == ONGOING, entries[1:], outcomes.terminal(values))
    same_player = np.array([move.same_player for move in family.successors])
    [place] = outcomes.best_moves(entries[:1], np.zeros(len(values), int), children, same_player)
    return family.keys[1 + int(place)]


def _facts(row: Row, stored: bool) -> dict[str, Any]:
    key, low, high, final, value, terminal, _, _, visits, mean, distance = row[:STATE]
    return {
        "key": key & 0xFFFF_FFFF_FFFF_FFFF,
        "stored": stored,
        "terminal": terminal != 0,
        "low": -math.inf if low is None else low,
        "high": math.inf if high is None else high,
        "final": final != 0,
        "value": value,
        "visits": visits,
        "mean": mean,
        "distance": distance,
    }


def _move(
    name: str, text: str | None, child: Row, same_player: bool, visits: int, prior: float | None
) -> Move:
    facts = _facts(child, True)
    low, high, mean = facts["low"], facts["high"], facts["mean"]
    if not same_player:  # `seen_by_parent` multiplies, which infinities do not survive
        low, high, mean = -high, -low, None if mean is None else 0.0 - mean
    distance = None if facts["distance"] is None else facts["distance"] + 1
    return Move(
        name, text, facts["key"], low, high, facts["final"], visits, mean, distance, prior,
        bool(same_player),
    )  # fmt: skip


def state_of(database: Database, key: int) -> Array | None:
    rows = list(lookup.positions(database, np.array([key], np.uint64), states=True).values())
    return states_from_bytes([rows[0][STATE]])[0] if rows else None
