"""The rows of a user's query."""

import inspect
import io
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, count
from typing import Any, TextIO, TypeAlias

from ..db.snapshots import Snapshots
from ..errors import InputError
from ..rules.interface import Rules
from ..tools.spreadsheet import write_csv
from ..values import states_from_bytes

TRUTH_COLUMNS = {"final", "terminal", "expanded", "same_player"}
"""SQLite gives these as 0 and 1, and PostgreSQL as booleans."""

RulesSource: TypeAlias = Callable[[], Rules | None]
"""Loads the rules only if a state is to be printed."""


class Rows:
    """A query's result: a dictionary for each row, read from one snapshot as it is iterated."""

    columns: list[str]
    """A name that repeats gets a number, as in `key`, `key:1`."""

    def __init__(self, snapshots: Snapshots, sql: str, rules: RulesSource) -> None:
        if not isinstance(sql, str) or not sql.strip("; \t\r\n"):
            raise InputError("The query is empty. Try: SELECT * FROM roots")
        # The generator does not refer back to this object. So dropping a half-read result ends its
        # snapshot at once, and not at some later collection of garbage.
        self._rows = _read(snapshots, sql, rules)
        self.columns = list(next(self._rows))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if inspect.getgeneratorstate(self._rows) == inspect.GEN_CLOSED:
            raise InputError(
                "These rows have been read already. Keep them with list(rows), or run sql() again."
            )
        return self._rows

    def write_csv(self, output: TextIO) -> None:
        """Text that a spreadsheet would run as a formula is written after an apostrophe."""
        closed = isinstance(output, io.IOBase) and (output.closed or not output.writable())
        if closed or isinstance(output, io.BufferedIOBase) or not hasattr(output, "write"):
            raise InputError(f"Give a file that is open for writing text, not {output!r}.")
        write_csv(output, self.columns, (row.values() for row in self))


def _read(
    snapshots: Snapshots, sql: str, rules: RulesSource
) -> Generator[dict[str, Any], None, None]:
    """First a row without values, once the query has started without an error; then its rows."""
    with snapshots.snapshot(reusable=False) as database:
        names, rows = database.ask(sql)
        if not names:
            raise InputError("The query has no columns. Try: SELECT * FROM roots")
        columns = _numbered(names)
        yield dict.fromkeys(columns)
        for row in rows:
            yield dict(zip(columns, map(partial(_value, rules), names, row), strict=True))


def _numbered(names: list[str]) -> list[str]:
    columns: list[str] = []
    for name in names:
        candidates = chain([name], (f"{name}:{number}" for number in count(1)))
        columns.append(next(column for column in candidates if column not in columns))
    return columns


def _value(rules: RulesSource, name: str, value: Any) -> Any:
    if isinstance(value, bytes):
        if name.endswith("state") and (game := rules()) is not None:
            # The query may have given that name to any bytes at all.
            with suppress(Exception):
                return game.format(states_from_bytes([value])[0])
        return value.hex()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return bool(value) if name in TRUTH_COLUMNS and value in (0, 1) else value
