"""Tables as CSV or Parquet."""

import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..db import lookup, records
from ..db.database import Database
from ..db.location import Location
from ..db.lookup import unsigned
from ..errors import InputError, require
from ..limits import path_text
from ..rules.interface import Rules
from ..tablebase.entries import Selection, entries, required
from ..tablebase.outcomes import NO_DISTANCE
from ..tablebase.reading import tablebases_in
from ..values import INFINITY, states_from_bytes
from .output import File, check_output, whole_file
from .spreadsheet import write_csv

FORMATS = ("csv", "parquet", "dot")
ROWS_A_PAGE = 20_000
PARENTS_A_PAGE = 4000

POSITIONS = {
    "position": "string",
    "key": "string",
    "low": "int32",
    "high": "int32",
    "final": "bool",
    "value": "int32",
    "terminal": "bool",
    "expanded": "bool",
    "best_key": "string",
    "visits": "int64",
    "mean": "float64",
    "distance": "int32",
}
VISITS = {
    "position": "string",
    "move": "string",
    "visits": "int64",
    "prior": "float64",
    "mean": "float64",
}
TABLEBASE = {"position": "string"} | dict.fromkeys(("low", "high", "value", "distance"), "int32")

Rows = Iterator[list[tuple[Any, ...]]]
Pages = Iterator[list[Any]]
"""Each has a sequence or an array for each column. An array is masked where it has no value."""
Source = Callable[[Database, Rules | None, Selection], Pages]


def format_of(file: File, store: Location) -> str:
    suffix = Path(path_text(file, "file")).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(
            f"Cannot tell a format from {os.fspath(file)}. End it in .csv, .parquet or .dot."
        )
    check_output(file, store.path)
    return suffix


def _positions(database: Database, rules: Rules | None) -> Rows:
    for first in range(1, records.counters(database).nodes + 1, ROWS_A_PAGE):
        rows = lookup.page(database, first, first + ROWS_A_PAGE - 1)
        states = states_from_bytes([row[-1] for row in rows])
        yield [
            (
                rules.format(state) if rules else None, f"{unsigned(key):016x}", low, high,
                bool(final), value, bool(terminal), bool(expanded),
                None if best is None else f"{unsigned(best):016x}", *rest,
            )
            for state, (key, low, high, final, value, terminal, expanded, best, *rest, _)
            in zip(states, rows, strict=True)
        ]  # fmt: skip


def _visits(database: Database, rules: Rules | None) -> Rows:
    """Without rules, a position is its key."""
    for first in range(1, records.counters(database).nodes + 1, PARENTS_A_PAGE):
        if not (rows := lookup.visits_page(database, first, first + PARENTS_A_PAGE - 1)):
            continue
        states = {row[0]: row[1] for row in rows}
        texts = {
            key: rules.format(state) if rules else f"{unsigned(key):016x}"
            for key, state in zip(states, states_from_bytes(list(states.values())), strict=True)
        }
        yield [
            (texts[key], move, visits, prior, mean if again or mean is None else 0.0 - mean)
            for key, _, move, visits, prior, again, mean in rows
        ]


def _entries(database: Database, rules: Rules | None, selection: Selection) -> Pages:
    tablebases = required(tablebases_in(database, rules) if rules else None)
    assert rules is not None
    for chunk in entries(lambda: nullcontext(tablebases), rules, selection):
        yield [
            chunk.positions, np.ma.masked_equal(chunk.low, -INFINITY),
            np.ma.masked_equal(chunk.high, INFINITY), chunk.value,
            np.ma.masked_equal(chunk.distance, NO_DISTANCE),
        ]  # fmt: skip


def _in_columns(rows: Callable[[Database, Rules | None], Rows]) -> Source:
    return lambda database, rules, _: ([*zip(*page, strict=True)] for page in rows(database, rules))


class Export(NamedTuple):
    columns: dict[str, str]
    pages: Source
    needs_rules: bool
    """Whether only their text tells its positions apart."""


TABLES = {
    "positions": Export(POSITIONS, _in_columns(_positions), needs_rules=False),
    "tablebase": Export(TABLEBASE, _entries, needs_rules=True),
    "visits": Export(VISITS, _in_columns(_visits), needs_rules=True),
}


def table_of(name: str) -> Export:
    if not isinstance(name, str) or name not in TABLES:
        raise InputError(f"There is no export of {name!r}. Choose one of {', '.join(TABLES)}.")
    return TABLES[name]


def write_table(
    file: File, table: Export, database: Database, rules: Rules | None, selection: Selection
) -> int:
    """Returns the number of rows."""
    count = 0

    def pages() -> Pages:
        nonlocal count
        for page in table.pages(database, rules, selection):
            count += len(page[0])
            yield page

    write = _write_csv if Path(file).suffix.lower() == ".csv" else _write_parquet
    with whole_file(file) as partial:
        write(partial, table.columns, pages())
    return count


def _write_csv(path: Path, columns: dict[str, str], pages: Pages) -> None:
    with path.open("w", newline="", encoding="utf-8") as output:
        lists = ([c.tolist() if isinstance(c, np.ndarray) else c for c in page] for page in pages)
        write_csv(output, columns, (row for page in lists for row in zip(*page, strict=True)))


def _write_parquet(path: Path, columns: dict[str, str], pages: Pages) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    layout = arrow.schema(list(columns.items()))
    with path.open("wb") as output, parquet.ParquetWriter(output, layout) as writer:
        for page in pages:
            writer.write_table(arrow.table(page, schema=layout))
