"""Where a store is: reading a path or URL, and connecting to it."""

import os
import re
import tempfile
from pathlib import Path

import sqlalchemy as sa

from ..errors import InputError, require
from ..limits import path_text
from .database import Database
from .sqlite import SqliteDatabase
from .sqlite_files import check_name

MEMORY = ":memory:"
URL_FORMS = "sqlite:///PATH or postgresql://USER:PASSWORD@HOST:PORT/DATABASE?schema=NAME"

# Near misses count too: taken for the name of a file, they would show their password in messages.
_MEANT_AS_URL = re.compile(
    r"\w\w://|^\w\w+:/[^/]*:.*@|^\W*postgres(ql)?(\+\w+)?:|(^|\s)password\s*=", re.IGNORECASE
)
_POSTGRES = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(.*)", re.DOTALL)


class Location:
    path: Path | None = None
    label: str
    """The name for messages, without any password."""

    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.where = text = path_text(where, "A store's place")
        if not _MEANT_AS_URL.search(text):
            self._set_path(text)
        elif postgres := _POSTGRES.fullmatch(text):
            require("psycopg", "postgres")
            from .postgres_url import read_url

            self.label, self._parameters, self._schema = read_url(postgres[1])
        elif re.match(r"sqlite(\+\w+)?://(/|$)", text):
            self._set_path(sa.make_url(text).database or "")
        else:  # Errors about URLs never repeat them, since they may hold a password.
            raise InputError(f"The store's URL cannot be read. Write it as {URL_FORMS}.")

    def _set_path(self, text: str) -> None:
        if text in ("", MEMORY) or "\0" in text:
            raise InputError("A store needs the name of a file, since it is kept on disk.")
        self.label = text
        self.path = Path(os.path.realpath(os.path.expanduser(text)))
        self.where = str(self.path)
        if os.path.isdir(self.path):
            raise InputError(f"{text} is a folder. Name a file for the store.")
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise InputError(f"{text} is not an ordinary file. Name a file for the store.")

    def surely_missing(self) -> bool:
        return self.path is not None and not os.path.exists(self.path)

    def resting_size(self) -> int | None:
        """The bytes of a SQLite file, unless there is a WAL or journal that may hold more of it."""
        if self.path is None or self.surely_missing():
            return None
        size = os.path.getsize(self.path)
        in_use = any(os.path.exists(f"{self.path}-{log}") for log in ("wal", "journal"))
        return None if in_use or size != os.path.getsize(self.path) else size

    def connect(self, *, write: bool, create: bool = False) -> Database:
        if self.path is None:
            from .postgres import PostgresDatabase

            return PostgresDatabase(self.label, self._parameters, self._schema, write=write)
        if not os.path.isdir(self.path.parent):
            raise InputError(f"The folder of {self.label} does not exist.")
        if not create and self.surely_missing():
            raise self.missing()
        if create:
            check_name(self.path)
        return SqliteDatabase(self.label, self.path, write=write, create=create)

    def release(self) -> None:
        """The store that was opened here has been closed."""

    def missing(self) -> InputError:
        return InputError(
            f"There is no store at {self.label}. Check the name, or create one with `solve` or "
            "`uct` and --game."
        )


class Transient(Location):
    """A store that lasts until it is released: a temporary file, which is never synced.

    SQLite's own databases in memory have no WAL, so a reader would have to wait for the writer.
    """

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="negastore-", ignore_cleanup_errors=True)
        self._set_path(os.path.join(self._folder.name, "store.db"))
        self.label = "The store in :memory:"

    def connect(self, *, write: bool, create: bool = False) -> Database:
        if not create and self.surely_missing():
            raise self.missing()
        return SqliteDatabase(self.label, self.path, write=write, create=create, durable=False)

    def release(self) -> None:
        self._folder.cleanup()

    def missing(self) -> InputError:
        self.release()
        return InputError(
            "A store in :memory: is new, and lasts until it is closed. Open it with a game, and "
            "not read-only."
        )
