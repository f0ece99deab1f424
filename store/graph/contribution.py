"""One of the stores that are being united, and where its nodes went."""

import mmap
import tempfile
from collections.abc import Iterator

import numpy as np

from ..db import records, schema
from ..db.database import DamageError, Database
from ..values import Array
from .cache import Cache

ENTRY = np.dtype([("id", "i8"), ("low", "i4"), ("high", "i4")])
"""For a node: its id in the union, and the bounds that its own store gives it."""

Page = dict[str, Array]


class Contribution:
    """Its entries are in a temporary file, so that they need no memory."""

    def __init__(self, database: Database) -> None:
        self.database, self.label = database, database.label
        self.nodes = records.counters(database).nodes
        self.tables = {t for t in schema.metadata.sorted_tables if records.has_rows(database, t)}
        """Those that have rows."""
        self.sweeps = np.zeros(1, np.int32)
        """By a root's number here: its number in the union if its full solve has ended, or 0."""
        self._file = tempfile.TemporaryFile(prefix="negastore-")  # noqa: SIM115
        self._file.write(bytes(ENTRY.itemsize))  # no node stays no node

    def close(self) -> None:
        self._file.close()

    def damage(self, what: str) -> DamageError:
        return DamageError(f"{self.label} is damaged: {what}. Run `negastore verify` on it.")

    def spans(self, cache: Cache, *, backwards: bool = False) -> Iterator[tuple[int, int]]:
        """All its ids, as the first and the last of a wave at a time. Makes room."""
        done = 0
        while done < self.nodes:
            cache.make_room()
            first, done = done + 1, min(done + cache.wave, self.nodes)
            yield (self.nodes + 1 - done, self.nodes + 1 - first) if backwards else (first, done)

    def pages(self, cache: Cache, table: schema.Table) -> Iterator[tuple[Array, Page]]:
        """The rows of a table that has at most one for a node, with their slots. Makes room."""
        for span in self.spans(cache) if table in self.tables else ():
            page = self.database.scan(table, *span)
            if len(page["id"]):
                yield cache.load(self.ids(page["id"])), page

    def note(self, ids: Array, lows: Array, highs: Array) -> None:
        """Enter the next nodes."""
        entries = np.empty(len(ids), ENTRY)
        entries["id"], entries["low"], entries["high"] = ids, lows, highs
        self._file.write(entries.data)

    def entries(self, own: Array) -> Array:
        if ((own < 0) | (own > self.nodes)).any():
            raise self.damage("it refers to a node that is missing")
        self._file.flush()
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return np.frombuffer(mapped, ENTRY).take(own)

    def ids(self, own: Array) -> Array:
        ids: Array = self.entries(own)["id"]
        return ids
