"""Noticing a game whose positions may be equal to Python and yet differ, as `1` and `True` do."""

import dataclasses
import numbers
from collections.abc import Iterable
from typing import Any

MOST_PLACES = 50_000


class Kinds:
    """The type that has been seen at each place in a position, among those that can be equal."""

    def __init__(self) -> None:
        self.mixed = False
        self._seen: dict[tuple[Any, ...], type] = {}

    def note(self, value: Any, place: tuple[Any, ...] = ()) -> None:
        kind = type(value)
        family: object
        items: Iterable[tuple[object, object]] = ()
        if isinstance(value, tuple):
            family, items = len(value), enumerate(value)
        elif isinstance(value, frozenset):
            family, items = frozenset, ((None, item) for item in value)
        elif dataclasses.is_dataclass(value):
            fields = dataclasses.fields(value)
            family, items = None, ((field.name, getattr(value, field.name)) for field in fields)
            self.mixed |= not all(field.compare for field in fields)
        elif isinstance(value, numbers.Number | str):
            family = isinstance(value, str)
        else:
            return
        if family is not None and len(self._seen) < MOST_PLACES:
            self.mixed |= self._seen.setdefault((place, str(family)), kind) is not kind
        for step, item in items:
            self.note(item, (*place, step))
