"""An unfinished tablebase: how far its build has got, and the arrays that this has stored."""

import io
import json
import logging
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import IntEnum

import numpy as np

from ..db.tablebases import Record, TablebaseWriter
from ..values import Array


class Kind(IntEnum):
    """Of an array or several. Those of a kind are numbered from 0."""

    POSITIONS = 0
    """Rows in the order in which they were found; and the numbers at which new plies start."""
    LINKS = 1
    """A `Links`."""
    BORROWED = 2
    """The numbers of positions that an earlier tablebase holds."""
    CODES = 3
    """For the rows of each of POSITIONS, places in the palette."""
    PLAN = 4
    """The palette, and the states at which the sorted positions are cut into parts."""
    PACKED = 5
    """For a part, the first state and the count of each of its blocks."""


@dataclass
class Progress:
    form: int
    """The game's `row_form`."""
    phase: str = "expanding"
    """Then `solving`, `packing`, `applying` and `done`. It is whole from `applying` on."""
    stored: list[int] = field(default_factory=lambda: [0] * len(Kind))
    words: int = 1
    found: int = 0
    expanded: int = 0
    ply: int = 0
    ply_end: int = 1
    """The first position that is further from the root than the next to be expanded."""
    edges: int = 0
    exits: int = 0
    blocks: int = 0
    nodes: int = 0
    """While applying: the nodes up to this id have yet to be looked up."""


class Work:
    def __init__(self, writer: TablebaseWriter, root: int, form: int, buffer: int) -> None:
        """`buffer` is the bytes that may wait for the next batch."""
        self.writer, self._buffer, self._waiting = writer, buffer, 0
        records = writer.records()
        number = 1 + max((record.number for record in records), default=0)
        own = [record for record in records if record.root == root]
        self.record = own[0] if own else Record(number, root, 0, 0, False, "")
        self.progress = Progress(**json.loads(own[0].progress)) if own else Progress(form)
        if self.progress.form != form and not self.record.whole:
            logging.getLogger(__name__).warning(
                "The game is not compiled as it was when this build began, so it starts again."
            )
            writer.drop(self.record.number)
            self.record, self.progress = (
                Record(own[0].number, root, 0, 0, False, ""),
                Progress(form),
            )

    def save(self, **changes: int) -> None:
        """Call this only where the build could resume from."""
        self.record = self.record._replace(progress=json.dumps(asdict(self.progress)), **changes)  # type: ignore[arg-type]
        self.writer.save(self.record)

    def add(self, kind: Kind, *arrays: Array) -> None:
        np.savez(archive := io.BytesIO(), *arrays)
        data, number = archive.getvalue(), self.progress.stored[kind]
        self.writer.add_work(self.record.number, kind, number, data)
        self.progress.stored[kind] += 1
        self._count(len(data))

    def add_blocks(self, first: int, blocks: list[bytes]) -> None:
        self.writer.add_blocks(self.record.number, first, blocks)
        self.record = self.record._replace(
            bytes=self.record.bytes + (size := sum(map(len, blocks)))
        )
        self._count(size)

    def _count(self, size: int) -> None:
        self._waiting += size
        if self._waiting > self._buffer:
            self._flush()

    def committed(self) -> None:
        self._waiting = 0

    def _flush(self) -> None:
        self.writer.flush()
        self._waiting = 0

    def read(self, kind: Kind) -> Iterator[list[Array]]:
        self._flush()
        for number in range(self.progress.stored[kind]):
            data = self.writer.work(self.record.number, kind, number)
            try:
                with np.load(io.BytesIO(data)) as archive:
                    arrays = list(archive.values())
            except (zipfile.BadZipFile, ValueError, EOFError):
                raise self.writer.damage("part of an unfinished tablebase cannot be read") from None
            yield arrays
