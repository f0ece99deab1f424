"""Where a store is: reading a path or URL, and connecting to it."""

import os
import re
from pathlib import Path

import sqlalchemy as sa

from ..errors import InputError, require
from .database import Database
from .sqlite import SqliteDatabase

URL_FORMS = "sqlite:///PATH or postgresql://USER:PASSWORD@HOST:PORT/DATABASE?schema=NAME"
MAX_SCHEMA_BYTES = 63


class Location:
    path: Path | None = None
    label: str
    """The name for messages, without any password."""

    def __init__(self, where: str | os.PathLike[str]) -> None:
        text = os.fspath(where)
        if not isinstance(where, str) or not re.match(r"\w[\w+]+://|postgres(ql)?:", text):
            self._set_path(text)
            return
        # Errors about URLs never repeat them, since they may hold a password.
        try:
            url = sa.make_url(text)
        except (sa.exc.ArgumentError, ValueError):
            raise InputError(f"The store's URL cannot be read. Write it as {URL_FORMS}.") from None
        backend = url.get_backend_name()
        if backend == "sqlite" and not url.host:
            self._set_path(url.database or "")
        elif backend in ("postgresql", "postgres"):
            self._set_url(url)
        else:
            raise InputError(f"This kind of '{backend}' URL cannot hold a store. Use {URL_FORMS}.")

    def _set_path(self, text: str) -> None:
        if text in ("", ":memory:") or "\0" in text:
            raise InputError("A store needs the name of a file, since it is kept on disk.")
        self.label = text
        self.path = Path(text).expanduser().resolve()
        if os.path.isdir(self.path):
            raise InputError(f"{text} is a folder. Name a file for the store.")

    def _set_url(self, url: sa.URL) -> None:
        if "@" in f"{url.host}{url.database}":
            raise InputError("The store's URL has a second '@'. In a password, write it as %40.")
        schema = url.query.get("schema")
        if isinstance(schema, tuple) or len((schema or "").encode()) > MAX_SCHEMA_BYTES:
            raise InputError(f"Give one schema, with a name of at most {MAX_SCHEMA_BYTES} bytes.")
        self._schema = schema
        self._url = url.difference_update_query(["schema"])
        shown = url.set(query={"schema": schema} if schema else {})
        self.label = shown.render_as_string(hide_password=True)

    def surely_missing(self) -> bool:
        return self.path is not None and not os.path.exists(self.path)

    def connect(self, *, write: bool, create: bool = False) -> Database:
        if self.path is None:
            require("psycopg", "postgres")
            from .postgres import PostgresDatabase

            return PostgresDatabase(self.label, self._url, self._schema)
        if not os.path.isdir(self.path.parent):
            raise InputError(f"The folder of {self.label} does not exist.")
        if not create and self.surely_missing():
            raise self.missing()
        return SqliteDatabase(self.label, self.path, write=write, create=create)

    def missing(self) -> InputError:
        return InputError(
            f"There is no store at {self.label}. Check the name, or create one with `solve` or "
            "`uct` and --game."
        )
