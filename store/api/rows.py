"""The rows of a user's query."""

import inspect
import io
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from functools import partial
from itertools import chain, count, islice
from types import NoneType
from typing import Any, TextIO, TypeAlias

import numpy as np

from ..db.database import Parameters
from ..db.names import check_text
from ..db.snapshots import Snapshots
from ..errors import InputError, require
from ..rules.interface import Rules
from ..tools.spreadsheet import write_csv
from ..values import states_from_bytes
from . import notebook

ROWS_SHOWN = 30
TRUTH_COLUMNS = {"final", "terminal", "expanded", "same_player"}
"""SQLite gives these as 0 and 1, and PostgreSQL as booleans."""

Reading: TypeAlias = Generator[dict[str, Any], None, None]
RulesSource: TypeAlias = Callable[[], Rules | None]
"""Loads the rules only if a state is to be printed."""


class Rows:
    """A query's result: a dictionary for each row, read from one snapshot as it is iterated."""

    columns: list[str]
    """A name that repeats gets a number, as in `key`, `key:1`."""

    def __init__(
        self, snapshots: Snapshots, sql: str, parameters: Mapping[str, Any] | None,
        rules: RulesSource,
    ) -> None:  # fmt: skip
        if not isinstance(sql, str) or not sql.strip("; \t\r\n"):
            raise InputError("The query is empty. Try: SELECT * FROM roots")
        # The generator does not refer back to this object. So dropping a half-read result ends its
        # snapshot at once, and not at some later collection of garbage.
        self._start = partial(_read, snapshots, sql, _checked(parameters), rules)
        self._rows: Reading | None = self._start()
        self.columns = list(next(self._rows))
        self._untouched = True
        self._head: list[dict[str, Any]] | None = None

    def _restarted(self) -> Reading:
        next(rows := self._start())
        return rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._rows, self._untouched = self._rows or self._restarted(), False
        if inspect.getgeneratorstate(self._rows) == inspect.GEN_CLOSED:
            raise InputError(
                "These rows have been read already. Keep them with list(rows), or run sql() again."
            )
        return self._rows

    def _repr_html_(self) -> str:
        """A notebook keeps what it has shown, so this must leave no snapshot open."""
        if self._head is None:
            rows = self._rows if self._untouched and self._rows else self._restarted()
            with closing(rows):
                self._head = list(islice(rows, ROWS_SHOWN + 1))
            if self._untouched:
                whole = len(self._head) <= ROWS_SHOWN
                self._rows = (dict(row) for row in self._head) if whole else None
        shown = [row.values() for row in self._head[:ROWS_SHOWN]]
        note = f"The first {ROWS_SHOWN} rows." * (len(self._head) > ROWS_SHOWN)
        return notebook.table(self.columns, shown, note)

    def to_pandas(self) -> Any:
        """A `DataFrame`, in which whole numbers stay exact even in a column that has nulls."""
        pandas = require("pandas", "pandas")
        rows = [tuple(row.values()) for row in self]
        columns = zip(*rows, strict=True) if rows else [()] * len(self.columns)
        return pandas.DataFrame(
            {
                name: pandas.Series(values, dtype=_dtype(name, values))
                for name, values in zip(self.columns, columns, strict=True)
            }
        )

    def write_csv(self, output: TextIO) -> None:
        """Text that a spreadsheet would run as a formula is written after an apostrophe."""
        closed = isinstance(output, io.IOBase) and (output.closed or not output.writable())
        if closed or isinstance(output, io.BufferedIOBase) or not hasattr(output, "write"):
            raise InputError(f"Give a file that is open for writing text, not {output!r}.")
        write_csv(output, self.columns, (row.values() for row in self))


def _dtype(name: str, values: Sequence[Any]) -> str | None:
    """None leaves it to pandas, which would turn whole numbers beside a null into floats."""
    kinds = set(map(type, values))
    gaps, kinds = NoneType in kinds, kinds - {NoneType}
    if kinds == {int} or (not kinds and name.partition(":")[0].endswith("key")):
        if any(value is not None and not -(2**63) <= value < 2**63 for value in values):
            return "object"
        return "Int64" if gaps else "int64"
    if kinds == {bool}:
        return "boolean" if gaps else "bool"
    return "float64" if name == "mean" and not kinds else None


def _checked(parameters: Mapping[str, Any] | None) -> Parameters:
    """Values that mean the same to both databases. An unsigned key becomes the signed one."""
    if not isinstance(parameters, Mapping | None):
        raise InputError(f"Give the parameters as a dictionary by name, not {parameters!r:.60}.")
    checked: Parameters = {}
    for name, given in (parameters or {}).items():
        value = given.item() if isinstance(given, np.generic) else given
        if isinstance(value, int) and 2**63 <= value < 2**64:
            value -= 2**64
        huge = isinstance(value, int) and not -(2**63) <= value < 2**63
        if huge or not isinstance(value, int | float | str | bytes | None):
            raise InputError(
                f"The parameter {name!r} must be a number of up to 64 bits, text, bytes or None, "
                f"not {given!r:.60}."
            )
        checked[name] = check_text(value, "parameter") if isinstance(value, str) else value
    return checked


def _read(snapshots: Snapshots, sql: str, parameters: Parameters, rules: RulesSource) -> Reading:
    """First a row without values, once the query has started without an error; then its rows."""
    with snapshots.snapshot(reusable=False) as database:
        names, rows = database.ask(sql, parameters)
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
