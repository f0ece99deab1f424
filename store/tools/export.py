"""Positions as CSV or Parquet, and the graph near one as Graphviz DOT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ..db import lookup, records
from ..db.database import Database
from ..db.location import Location
from ..db.lookup import unsigned
from ..errors import Error, InputError, require
from ..limits import path_text
from ..rules.interface import Rules
from ..values import states_from_bytes
from .spreadsheet import write_csv

FORMATS = ("csv", "parquet", "dot")
ROWS_A_PAGE = 20_000

COLUMNS = {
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
}

File = str | os.PathLike[str]


def format_of(file: File, store: Location) -> str:
    suffix = Path(path_text(file, "file")).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(
            f"Cannot tell a format from {os.fspath(file)}. End it in .csv, .parquet or .dot."
        )
    if Path(file).resolve() == store.path:
        raise InputError("That file is the store itself. Choose another name.")
    return suffix


@contextmanager
def whole_file(file: File) -> Iterator[Path]:
    """A temporary name, so that a file of the real name is never half-written."""
    target = Path(file)
    if not target.parent.is_dir() or target.is_dir():
        raise InputError(f"Cannot write {target}: it must be a file in a folder that exists.")
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(target)
    except OSError as error:
        raise Error(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _pages(database: Database, rules: Rules | None) -> Iterator[list[tuple[Any, ...]]]:
    for first in range(1, records.counters(database).nodes + 1, ROWS_A_PAGE):
        rows = lookup.page(database, first, first + ROWS_A_PAGE - 1)
        states = states_from_bytes([row[-1] for row in rows])
        yield [
            (
                rules.format(state) if rules else None, f"{unsigned(key):016x}", low, high,
                bool(final), value, bool(terminal), bool(expanded),
                None if best is None else f"{unsigned(best):016x}", visits, mean,
            )
            for state, (key, low, high, final, value, terminal, expanded, best, visits, mean, _)
            in zip(states, rows, strict=True)
        ]  # fmt: skip


def write_table(file: File, database: Database, rules: Rules | None) -> int:
    write = _write_csv if Path(file).suffix.lower() == ".csv" else _write_parquet
    with whole_file(file) as partial:
        write(partial, _pages(database, rules))
    return records.counters(database).nodes


def _write_csv(path: Path, pages: Iterator[list[tuple[Any, ...]]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as output:
        write_csv(output, COLUMNS, chain.from_iterable(pages))


def _write_parquet(path: Path, pages: Iterator[list[tuple[Any, ...]]]) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    layout = arrow.schema(list(COLUMNS.items()))
    with path.open("wb") as output, parquet.ParquetWriter(output, layout) as writer:
        for page in pages:
            writer.write_table(arrow.table(list(zip(*page, strict=True)), schema=layout))
