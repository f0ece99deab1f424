"""Looking positions up in a store's whole tablebases."""

import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..db.database import Database
from ..db.tablebases import TablebaseReader
from ..rules.interface import Rules
from ..values import Array, widen
from . import blocks
from .blocks import DIRECTORY, Block, Directory, as_text
from .outcomes import OUTCOME

CACHE_BYTES = 32 << 20

Part = TypeVar("Part", Block, Directory)


class Parts:
    """Decoded blocks, for any number of threads. A whole tablebase never changes."""

    def __init__(self, room: int = CACHE_BYTES) -> None:
        self.directories: dict[int, Directory] = {}
        self._room, self._lock = room, threading.Lock()
        self._blocks: OrderedDict[tuple[int, int], Block] = OrderedDict()

    def block(
        self, tablebase: int, number: int, fetch: Callable[[int, int], Callable[[], Block]]
    ) -> Block:
        with self._lock:
            if (block := self._blocks.pop(name := (tablebase, number), None)) is None:
                block = fetch(tablebase, number)()
                self._room -= _size(block)
            while self._room < 0 and self._blocks:
                self._room += _size(self._blocks.popitem(last=False)[1])
            self._blocks[name] = block
            return block


def _size(block: Block) -> int:
    return block.states.nbytes + block.codes.nbytes


class Tablebases:
    """Those that were whole when this was made. It is false if there are none."""

    def __init__(
        self, reader: TablebaseReader, parts: Parts, identifying_words: int | None
    ) -> None:
        self.reader, self._parts, self._words = reader, parts, identifying_words
        self.records = [record for record in reader.records() if record.whole]

    def __bool__(self) -> bool:
        return bool(self.records)

    def find(self, states: Array) -> Array:
        """The outcomes of positions in their stored orientation."""
        found = np.zeros(len(states), OUTCOME)
        for record in self.records:
            if len(missing := np.flatnonzero(found["held"] == 0)):
                found[missing] = self._find_in(record.number, states[missing])
        return found

    def _find_in(self, tablebase: int, states: Array) -> Array:
        directory, found = self.directory(tablebase), np.zeros(len(states), OUTCOME)
        words = max(states.shape[1], directory.firsts.shape[1])
        wanted = as_text(widen(states, words), self._words)
        numbers = np.searchsorted(as_text(directory.firsts, self._words), wanted, "right")
        order = np.argsort(numbers)
        for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            if number := int(numbers[rows[0]]):
                block = self._parts.block(tablebase, number, self._fetch)
                held = as_text(block.states, self._words)
                places = np.searchsorted(held, wanted[rows], "right") - 1
                there = held[places] == wanted[rows]
                found[rows[there]] = directory.palette[block.codes[places[there]]]
        return found

    def directory(self, tablebase: int) -> Directory:
        known = self._parts.directories
        if tablebase not in known:
            data = self.reader.block(tablebase, DIRECTORY)
            known[tablebase] = self._decoded(blocks.decode_directory, data, tablebase, DIRECTORY)
        return known[tablebase]

    def blocks(self, tablebase: int) -> Iterator[Callable[[], Block]]:
        """In order. Each is decoded when it is called, which any thread may do."""
        for number in range(1, len(self.directory(tablebase).counts) + 1):
            yield self._fetch(tablebase, number)

    def _fetch(self, tablebase: int, number: int) -> Callable[[], Block]:
        directory, data = self.directory(tablebase), self.reader.block(tablebase, number)

        def decoded() -> Block:
            block = self._decoded(blocks.decode, data, tablebase, number)
            if (
                len(block.codes) != directory.counts[number - 1]
                or as_text(block.states[:1])[0] != as_text(directory.firsts[number - 1 : number])[0]
                or block.codes.max() >= len(directory.palette)
            ):
                raise self.reader.damage(f"block {number} of tablebase {tablebase} is out of place")
            return block

        return decoded

    def _decoded(
        self, decode: Callable[[bytes], Part], data: bytes, tablebase: int, number: int
    ) -> Part:
        try:
            return decode(data)
        except (zlib.error, ValueError, TypeError):
            raise self.reader.damage(
                f"block {number} of tablebase {tablebase} cannot be read"
            ) from None


def tablebases_in(
    database: Database, rules: Rules | None, parts: Parts | None = None
) -> Tablebases:
    words = rules.identifying_words if rules else None
    return Tablebases(TablebaseReader(lambda: database), parts or Parts(), words)
