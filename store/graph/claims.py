"""The evidence on each node, as one row that all its claims are merged into."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..db import schema
from ..db.database import Database, dtype_of
from ..db.outbox import Outbox
from ..evidence import Evidence
from ..values import Array


class Claim(NamedTuple):
    """`plies` and `best_key` go with `low`."""

    low: int
    high: int
    plies: int
    best_key: int
    source: int

    def merged(self, other: "Claim") -> "Claim":
        better = max(self, other, key=lambda claim: (claim.low, -claim.plies, claim.best_key))
        return better._replace(high=min(self.high, other.high))


class Claims:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self.unsaved: dict[int, Claim] = {}

    def add(self, ids: Array, evidence: Evidence) -> None:
        columns = ids, evidence.low, evidence.high, evidence.plies, evidence.best_key
        for node, *fields in zip(*(column.tolist() for column in columns), strict=True):
            claim = Claim(*fields, evidence.source)  # type: ignore[call-arg]
            self.unsaved[node] = claim.merged(self.unsaved.get(node, claim))

    def of(self, ids: Array) -> dict[int, Claim]:
        """By id, for those of the nodes that have any."""
        new = {node: self.unsaved[node] for node in ids.tolist() if node in self.unsaved}
        return _with_stored(self._outbox.database, ids, new)

    def save(self) -> None:
        if self.unsaved:
            self._outbox.add(partial(_write, self.unsaved))
            self.unsaved = {}


def _with_stored(database: Database, ids: Array, new: dict[int, Claim]) -> dict[int, Claim]:
    found, claims = database.select(schema.evidence, "id", ids, "id", *Claim._fields), dict(new)
    for node, *fields in zip(*(column.tolist() for column in found.values()), strict=True):
        claim = Claim(*fields)
        claims[node] = claim.merged(new.get(node, claim))
    return claims


def _write(new: dict[int, Claim], database: Database) -> None:
    ids = np.array(sorted(new))
    claims = _with_stored(database, ids, new)
    kinds = [
        (n, "u8" if n == "best_key" else dtype_of(schema.evidence.c[n])) for n in Claim._fields
    ]
    rows = np.array([claims[node] for node in ids.tolist()], kinds)
    database.upsert(schema.evidence, {"id": ids} | {name: rows[name] for name in Claim._fields})
