"""A tablebase's entries in bulk, as arrays. Their positions are decoded only on demand."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..errors import InputError
from ..graph.bounds import result
from ..limits import whole
from ..rules.interface import Rules
from ..values import INFINITY, ONGOING, Array, Asked, stack_rows
from . import outcomes
from .reading import Packed, Tablebases

BLOCKS_A_CHUNK = 8

Opener: TypeAlias = Callable[[], AbstractContextManager[Tablebases | None]]


class Entries:
    """Some entries. The arrays are int32, and have a place for each.

    An infinite bound is ±(2^31 - 1), and `distance` is -1 where nobody wins.
    """

    def __init__(
        self, rules: Rules, palette: Array, codes: Array, states: Callable[[], Array]
    ) -> None:
        self._rules, self._palette, self._codes, self._states = rules, palette, codes, states

    def __len__(self) -> int:
        return len(self._codes)

    def __repr__(self) -> str:
        return f"<negastore.Entries: {len(self):,}>"

    def _each(self, column: Array) -> Array:
        return column.take(self._codes)

    @cached_property
    def low(self) -> Array:
        return self._each(self._palette["low"])

    @cached_property
    def high(self) -> Array:
        return self._each(self._palette["high"])

    @cached_property
    def value(self) -> Array:
        return self._each(_values(self._palette))

    @cached_property
    def distance(self) -> Array:
        return self._each(self._palette["distance"])

    @cached_property
    def found(self) -> Array:
        """bool. Where it is false, the bounds are the widest, and `value` is 0."""
        return self._each(self._palette["held"] == 1)

    @cached_property
    def positions(self) -> list[str]:
        return self._rules.texts(self._states())

    @cached_property
    def objects(self) -> Sequence[Any] | Array:
        """The positions as `Store.parse` gives them."""
        return self._rules.as_objects(self._states())


def _values(palette: Array) -> Array:
    values: Array = result(palette["low"], palette["high"])
    return values


class Selection(NamedTuple):
    """Which entries are wanted. None stands for any."""

    value: int | None = None
    distance: int | None = None

    @classmethod
    def of(cls, value: object, distance: object) -> "Selection":
        return cls(
            None if value is None else whole(value, "value", -INFINITY),
            None if distance is None else whole(distance, "distance", outcomes.NO_DISTANCE),
        )

    def among(self, palette: Array) -> Array:
        wanted = np.ones(len(palette), np.bool_)
        for column, only in zip((_values(palette), palette["distance"]), self, strict=True):
            if only is not None:
                wanted &= column.astype(np.int64) == only
        return wanted


def required(tablebases: Tablebases | None) -> Tablebases:
    if not tablebases:
        raise InputError("The store has no tablebase. Build one with `solve --strategy tablebase`.")
    return tablebases


def entries(opened: Opener, rules: Rules, selection: Selection) -> Iterator[Entries]:
    """No chunk is empty. Whole tablebases never change, so the store is let go between chunks."""
    with opened() as tablebases:
        records = required(tablebases).records

    def read(work: Callable[[Tablebases], Any]) -> Any:
        with opened() as now:
            if not now or [r[:4] for r in now.records[: len(records)]] != [r[:4] for r in records]:
                raise InputError("The store was replaced while its entries were being read.")
            return work(now)

    def chunks(number: int) -> Iterator[Entries]:
        _, tiers, palette = read(lambda now: now.directory(number))
        wanted = selection.among(palette)
        for tier in tiers if wanted.any() else ():
            count = len(read(partial(Tablebases.index, tablebase=number, tier=tier)).counts)
            for first in range(0, count, BLOCKS_A_CHUNK):
                places = range(count)[first : first + BLOCKS_A_CHUNK]
                yield _chunk(rules, palette, wanted, read(partial(_packed, number, tier, places)))

    return (chunk for record in records for chunk in chunks(record.number) if len(chunk))


def _packed(tablebase: int, tier: int, places: range, tablebases: Tablebases) -> list[Packed]:
    index = tablebases.index(tablebase, tier)
    return [index.packed(tablebases.reader, place) for place in places]


def _chunk(rules: Rules, palette: Array, wanted: Array, blocks: list[Packed]) -> Entries:
    codes = [block.codes() for block in blocks]
    rows = [slice(None) if wanted.all() else np.flatnonzero(wanted.take(some)) for some in codes]
    codes = [some[chosen] for some, chosen in zip(codes, rows, strict=True)]

    def states() -> Array:
        parts = zip(blocks, rows, codes, strict=True)
        return stack_rows([one.block().states[chosen] for one, chosen, some in parts if len(some)])

    return Entries(rules, palette, np.concatenate(codes), states)


def look_up(tablebases: Tablebases, rules: Rules, asked: list[Asked]) -> Entries:
    """The rules give a terminal position its value, at distance 0."""
    widest = np.full(len(asked), rules.identity.extreme)
    found = outcomes.outcomes(-widest, widest, outcomes.NO_DISTANCE)
    found["held"], states = 0, np.empty((0, 1), np.uint64)
    if asked:
        states = stack_rows([one.state[None] for one in asked])
        values = rules.values(states)
        ended = values != ONGOING
        found[ended], found["distance"][ended] = outcomes.terminal(values[ended]), 0
        if len(going := np.flatnonzero(~ended)):
            held = tablebases.find(rules.identify(states[going])[1])
            found[going[held["held"] == 1]] = held[held["held"] == 1]
    chunk = Entries(rules, found, np.arange(len(asked)), lambda: states)
    chunk.positions = [one.text for one in asked]
    return chunk
