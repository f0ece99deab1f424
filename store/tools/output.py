"""Every file that negastore writes for a user. None replaces a store or an input."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..db import sqlite_files
from ..errors import Error, InputError

File = str | os.PathLike[str]


def check_output(file: File, *inputs: File | None) -> None:
    """Call it before long work. The `inputs`, which may name a store, need not exist yet."""
    path, real = Path(file), Path(os.path.realpath(file))
    for other in filter(None, inputs):
        both = os.path.exists(path) and os.path.exists(other)
        if real == Path(os.path.realpath(other)) or (both and path.samefile(other)):
            raise InputError(f"Writing {path} would overwrite {other}. Choose another name.")
    irregular = os.path.exists(path) and not os.path.isfile(path)
    if irregular or not os.path.isdir(path.parent) or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it must be a file in a folder that can be written.")
    sqlite_files.check_name(real)
    if sqlite_files.may_be_database(real):
        raise InputError(
            f"{path} is a database, or cannot be read, and negastore never overwrites a store. "
            "Choose another name."
        )


@contextmanager
def whole_file(file: File) -> Iterator[Path]:
    """A temporary name, so that a file of the real name is never half-written."""
    check_output(target := Path(file))
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        check_output(target)  # a store may have been made there meanwhile
        partial.replace(target)
    except OSError as error:
        raise Error(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        partial.unlink(missing_ok=True)
