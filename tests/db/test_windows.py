"""Two of Windows's ways with files, imitated: no open file is deleted, and paths can name hosts."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import psutil
import pytest

import negastore
from negastore.db import cloning
from negastore.db.sqlite_lock import uri


@pytest.fixture
def open_files_stay(monkeypatch):
    def unlink(path, unlink=os.unlink, **options):
        if os.fspath(path) in {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(13, "The file is being used by another process", str(path))
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", unlink)


@pytest.mark.usefixtures("open_files_stay")
def test_files_are_closed_before_they_are_deleted(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    negastore.open(db := tmp_path / "a.db", "tictactoe").close()
    assert list(tmp_path.iterdir()) == [db]
    monkeypatch.setattr(cloning, "clone", interrupted)
    with pytest.raises(KeyboardInterrupt):
        negastore.copy(db, tmp_path / "b.db")
    assert list(tmp_path.iterdir()) == [db]


def test_a_path_on_a_drive():
    assert uri(PureWindowsPath(r"C:\my games\a#1.db"), "ro") == (
        "file:///C:/my%20games/a%231.db?mode=ro"
    )


def test_sqlite_takes_a_path_on_a_share(tmp_path):
    """Here `//tmp/...` is `/tmp/...`, so the file is really opened."""
    path = tmp_path / "50% é?.db"
    shared = PureWindowsPath(f"/{path}")
    assert shared.drive.startswith(r"\\")
    with closing(sqlite3.connect(uri(shared, "rwc"), uri=True)) as connection:
        connection.execute("CREATE TABLE t (a)")
    assert list(Path(tmp_path).iterdir()) == [path]
