"""The rows of a user's query."""

from collections.abc import Callable, Generator, Iterator
from decimal import Decimal
from typing import Any, TextIO

from ..db.readers import Readers
from ..errors import Error, InputError
from ..games.rules import Rules
from ..spreadsheet import write_csv
from ..values import states_from_bytes

TRUTH_COLUMNS = {"final", "terminal", "expanded", "same_player"}
"""SQLite gives these as 0 and 1, and PostgreSQL as booleans."""


class Rows:
    """A query's result: a dictionary for each row, read from one snapshot as it is iterated."""

    columns: list[str]
    """A name that repeats gets a number, as in `key`, `key:1`."""

    def __init__(self, readers: Readers, sql: str, rules: Callable[[], Rules | None]) -> None:
        if not sql.strip("; \t\r\n"):
            raise InputError("The query is empty. Try: SELECT * FROM roots")
        self._rules = rules
        self._rows = self._read(readers, sql)
        next(self._rows)  # runs the query, so that its errors are raised here

    def _read(self, readers: Readers, sql: str) -> Generator[dict[str, Any], None, None]:
        with readers.snapshot(reusable=False) as database:
            names, rows = database.ask(sql)
            self.columns = [
                f"{name}:{names[:place].count(name)}" if name in names[:place] else name
                for place, name in enumerate(names)
            ]
            yield {}
            for row in rows:
                yield dict(zip(self.columns, map(self._value, names, row), strict=True))

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, bytes):
            if name.endswith("state") and (rules := self._rules()) is not None:
                try:
                    return rules.format(states_from_bytes([value])[0])
                except (Error, ValueError, LookupError):
                    pass  # the query gave that name to something else
            return value.hex()
        if isinstance(value, Decimal) and value.is_finite():
            return int(value) if value == int(value) else float(value)
        return bool(value) if name in TRUTH_COLUMNS and value in (0, 1) else value

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._rows

    def write_csv(self, output: TextIO) -> None:
        """Text that a spreadsheet would run as a formula is written after an apostrophe."""
        write_csv(output, self.columns, (row.values() for row in self))
