"""Which files belong to a SQLite store, so that nothing else is put in their place."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from ..errors import InputError
from .sqlite_lock import uri

COMPANIONS = "-wal", "-shm", "-journal", "-lock"
"""A store's name with one of these endings is written and deleted as the store is used."""


def check_name(path: Path) -> None:
    """For a new store or an output."""
    for ending in filter(path.name.lower().endswith, COMPANIONS):
        raise InputError(
            f"A name that ends in {ending}, as {path.name} does, belongs to the store "
            f"{path.name[: -len(ending)]}. Choose another name."
        )


def may_be_database(path: Path) -> bool:
    """Asks SQLite: closing the file by any other way would drop this process's locks on it."""
    if not os.path.isfile(path) or os.path.getsize(path) <= 1:  # SQLite takes those for empty
        return False
    try:
        with closing(sqlite3.connect(uri(path, "ro&immutable=1"), uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
    return True
