"""Looking positions up in a store's whole tablebases."""

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ..db.database import DamageError, Database
from ..db.tablebases import Record, TablebaseReader
from ..rules.checks.users import has_tiers
from ..rules.interface import Rules
from ..values import ONGOING, Array, groups
from . import blocks
from .blocks import DIRECTORY, Block, Directory, as_text
from .outcomes import OUTCOME

CACHE_BYTES = 32 << 20

Decoded = TypeVar("Decoded")


class Packed(NamedTuple):
    """A block as it is stored, with what its index says of it. Any process may decode it."""

    data: bytes
    first: bytes
    positions: int
    outcomes: int
    """The size of the palette."""
    damaged: str
    """How a sentence about damage to it starts."""

    def block(self) -> Block:
        block = _decoded(blocks.decode, self.data, self.damaged)
        self._check(block.codes, as_text(block.states[:1])[0])
        return block

    def codes(self) -> Array:
        self._check(codes := _decoded(blocks.decode_codes, self.data, self.damaged), self.first)
        return codes

    def _check(self, codes: Array, first: bytes) -> None:
        if len(codes) != self.positions or first != self.first or codes.max() >= self.outcomes:
            raise DamageError(f"{self.damaged} is out of place.")


class TierIndex:
    """Where a tier's blocks are, and with which position each starts."""

    def __init__(self, reader: TablebaseReader, tablebase: int, number: int, outcomes: int) -> None:
        self.firsts, self.counts = _read(blocks.decode_index, reader, tablebase, number)
        self.start = 1 if number == DIRECTORY else number - len(self.counts)
        self._tablebase, self._outcomes = tablebase, outcomes

    def packed(self, reader: TablebaseReader, place: int) -> Packed:
        number, [first] = self.start + place, as_text(self.firsts[place : place + 1])
        data, count = reader.block(self._tablebase, number), int(self.counts[place])
        return Packed(data, first, count, self._outcomes, _damaged(reader, self._tablebase, number))

    def each(self, reader: TablebaseReader, first: int = 0) -> Iterator[Packed]:
        return map(partial(self.packed, reader), range(first, len(self.counts)))


class Parts:
    """Decoded blocks, for any number of threads. A whole tablebase never changes."""

    def __init__(self, room: int = CACHE_BYTES) -> None:
        self.directories: dict[int, Directory] = {}
        self.indexes: dict[tuple[int, int], TierIndex] = {}
        self._room, self._lock = room, threading.Lock()
        self._blocks: OrderedDict[tuple[TierIndex, int], Block] = OrderedDict()

    def block(self, reader: TablebaseReader, index: TierIndex, place: int) -> Block:
        with self._lock:
            if (block := self._blocks.pop(name := (index, place), None)) is None:
                block = index.packed(reader, place).block()
                self._room -= _size(block)
            while self._room < 0 and self._blocks:
                self._room += _size(self._blocks.popitem(last=False)[1])
            self._blocks[name] = block
            return block


def _size(block: Block) -> int:
    return block.states.nbytes + block.codes.nbytes


class Tablebases:
    """Those that were whole when this was made. It is false if there are none."""

    def __init__(self, reader: TablebaseReader, parts: Parts, rules: Rules | None) -> None:
        self.reader, self._parts, self._rules = reader, parts, rules
        self.records = [record for record in reader.records() if record.whole]

    def __bool__(self) -> bool:
        return bool(self.records)

    def without(self, record: Record) -> "Tablebases":
        others = copy.copy(self)
        others.records = [other for other in self.records if other != record]
        return others

    def find(self, states: Array) -> Array:
        """The outcomes of positions in their stored orientation.

        Where the game's tiers are no longer those of a tablebase, each of that one's is tried.
        """
        found, rules, tiers = np.zeros(len(states), OUTCOME), self._rules, None
        if rules is None or not self.records:
            return found
        tabled = rules.tabled(states) if rules.tabled else states
        for record in self.records:
            directory = self.directory(record.number)
            wanted = states if directory.first_format else tabled
            tried: Iterator[tuple[int, Array]]
            if directory.tiering and has_tiers(rules, directory.tiering):
                tiers = list(_by_tier(rules, states)) if tiers is None else tiers
                tried = (pair for pair in tiers if pair[0] in directory.tiers)
            else:
                tried = ((tier, np.arange(len(states))) for tier in directory.tiers)
            for tier, rows in tried:
                if len(rows := rows[found["held"][rows] == 0]):
                    found[rows] = self._find_in(record.number, tier, wanted[rows])
        return found

    def _find_in(self, tablebase: int, tier: int, states: Array) -> Array:
        index, palette = self.index(tablebase, tier), self.directory(tablebase).palette
        words = self._rules.identifying_words if self._rules else None
        found, wanted = np.zeros(len(states), OUTCOME), as_text(states, words)
        for place, rows in groups(np.searchsorted(as_text(index.firsts, words), wanted, "right")):
            if place:
                block = self._parts.block(self.reader, index, place - 1)
                held = as_text(block.states, words)
                places = np.searchsorted(held, wanted[rows], "right") - 1
                there = held[places] == wanted[rows]
                found[rows[there]] = palette[block.codes[places[there]]]
        return found

    def directory(self, tablebase: int) -> Directory:
        if tablebase not in (known := self._parts.directories):
            known[tablebase] = _read(blocks.decode_directory, self.reader, tablebase, DIRECTORY)
        return known[tablebase]

    def index(self, tablebase: int, tier: int) -> TierIndex:
        if (tablebase, tier) not in (known := self._parts.indexes):
            _, tiers, palette = self.directory(tablebase)
            known[tablebase, tier] = TierIndex(self.reader, tablebase, tiers[tier], len(palette))
        return known[tablebase, tier]

    def last_block(self, tablebase: int) -> int:
        directory = self.directory(tablebase)
        if directory.first_format:
            return len(self.index(tablebase, 0).counts)
        return max(directory.tiers.values())

    def blocks(self, tablebase: int) -> Iterator[Packed]:
        """In the order of their tiers."""
        for tier in self.directory(tablebase).tiers:
            yield from self.index(tablebase, tier).each(self.reader)


def tablebases_in(
    database: Database, rules: Rules | None, parts: Parts | None = None
) -> Tablebases:
    return Tablebases(TablebaseReader(lambda: database), parts or Parts(), rules)


def _by_tier(rules: Rules, states: Array) -> Iterator[tuple[int, Array]]:
    """A user's `tier` is not for terminal positions."""
    assert rules.tiers is not None
    rows = np.arange(len(states))
    rows = rows if rules.vouched else rows[rules.values(states) == ONGOING]
    return ((tier, rows[some]) for tier, some in groups(rules.tiers.of(states[rows])))


def _damaged(reader: TablebaseReader, tablebase: int, number: int) -> str:
    return f"{reader.label} is damaged: block {number} of tablebase {tablebase}"


def _read(
    decode: Callable[[bytes], Decoded], reader: TablebaseReader, tablebase: int, number: int
) -> Decoded:
    return _decoded(decode, reader.block(tablebase, number), _damaged(reader, tablebase, number))


def _decoded(decode: Callable[[bytes], Decoded], data: bytes, damaged: str) -> Decoded:
    try:
        return decode(data)
    except blocks.DAMAGE:
        raise DamageError(f"{damaged} cannot be read.") from None
