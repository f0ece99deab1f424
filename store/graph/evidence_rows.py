"""The evidence on each node, as one row that all that is learnt of it is merged into."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..db import records, schema
from ..db.database import Database, dtype_of
from ..db.outbox import Outbox
from ..evidence import Evidence, Source
from ..values import Array


class EvidenceRow(NamedTuple):
    """`plies` and `best_key` go with `low`."""

    low: int
    high: int
    plies: int
    best_key: int
    source: int

    def merged(self, other: "EvidenceRow") -> "EvidenceRow":
        def worth(row: EvidenceRow) -> tuple[int, ...]:
            return row.low, row.source == Source.TABLEBASE, -row.plies, row.best_key

        better = max(self, other, key=worth)
        trusting = Source.BOUNDS in (self.source, other.source) and better.source == Source.PROBE
        source = Source.BOUNDS if trusting else better.source
        return better._replace(high=min(self.high, other.high), source=source)


class EvidenceRows:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self.unsaved: dict[int, EvidenceRow] = {}

    def add(self, ids: Array, evidence: Evidence) -> None:
        columns = ids, evidence.low, evidence.high, evidence.plies, evidence.best_key
        for node, *fields in zip(*(column.tolist() for column in columns), strict=True):
            row = EvidenceRow(*fields, evidence.source)  # type: ignore[call-arg]
            self.unsaved[node] = row.merged(self.unsaved.get(node, row))

    def of(self, ids: Array) -> dict[int, EvidenceRow]:
        """By id, for those of the nodes that have any."""
        new = {node: self.unsaved[node] for node in ids.tolist() if node in self.unsaved}
        return _with_stored(self._outbox.database, ids, new)

    def ids(self, limit: int | None) -> Array:
        stored = records.evidence_ids(self._outbox.database, limit)
        return np.array(sorted({*stored, *self.unsaved}), np.int64)[:limit]

    def drop(self, ids: list[int]) -> None:
        if ids:
            self.save()
            self._outbox.add(partial(records.delete_rows, table=schema.evidence, ids=ids))
            self._outbox.flush()

    def save(self) -> None:
        if self.unsaved:
            self._outbox.add(partial(_write, self.unsaved))
            self.unsaved = {}


def _with_stored(
    database: Database, ids: Array, new: dict[int, EvidenceRow]
) -> dict[int, EvidenceRow]:
    found, merged = (
        database.select(schema.evidence, "id", ids, "id", *EvidenceRow._fields),
        dict(new),
    )
    for node, *fields in zip(*(column.tolist() for column in found.values()), strict=True):
        row = EvidenceRow(*fields)
        merged[node] = row.merged(new.get(node, row))
    return merged


def _write(new: dict[int, EvidenceRow], database: Database) -> None:
    ids = np.array(sorted(new))
    merged = _with_stored(database, ids, new)
    kinds = [
        (n, "u8" if n == "best_key" else dtype_of(schema.evidence.c[n]))
        for n in EvidenceRow._fields
    ]
    rows = np.array([merged[node] for node in ids.tolist()], kinds)
    database.upsert(
        schema.evidence, {"id": ids} | {name: rows[name] for name in EvidenceRow._fields}
    )
