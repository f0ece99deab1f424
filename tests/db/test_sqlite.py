"""SQLite's connections: syncing, interrupts, and network file systems."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

import negastore
from negastore.db import sqlite_machine
from negastore.db.location import Location
from negastore.db.sqlite import SqliteDatabase


@pytest.mark.parametrize("write", [False, True])
def test_any_connection_may_be_the_last_and_so_syncs_fully(new_sqlite, write):
    negastore.open(db := new_sqlite(), "external").close()
    with closing(Location(db).connect(write=write)) as database:
        assert database.scalar("PRAGMA fullfsync") == 1


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder that is listed as an NFS mount, and has a local disk mounted within it."""
    (local := tmp_path / "share" / "local").mkdir(parents=True)
    mounts = [(local, "ext4"), ("/", "ext4"), (local.parent, "autofs"), (local.parent, "nfs4")]
    listed = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in mounts]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: listed)
    monkeypatch.setattr(sqlite_machine, "PATIENCE", 0.02)
    return local.parent


@contextmanager
def on_machine(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: name)
        yield


@pytest.mark.parametrize("first_reads", [False, True])
def test_a_store_on_a_share_is_open_on_one_machine_at_a_time(share, first_reads):
    negastore.open(db := share / "a.db", "external").close()
    with on_machine("node7"), negastore.open(db, readonly=first_reads) as first:
        first.status()
        with negastore.open(db, readonly=True) as second:
            assert second.status().nodes == 0
        for readonly in False, True:
            with on_machine("login"), pytest.raises(negastore.BusyError, match="open on node7"):
                negastore.open(db, readonly=readonly)
        left_by_a_kill = (share / "a.db-machine").read_bytes()
    assert {file.name for file in share.iterdir()} == {"a.db", "local"}
    for leftover in left_by_a_kill, b"torn" * 100:
        (share / "a.db-machine").write_bytes(leftover)
        with on_machine("login"), negastore.open(db) as store:
            assert store.status().writer.endswith("login")


def test_connections_of_one_machine_come_and_go_freely_on_a_share(share, monkeypatch):
    monkeypatch.setattr(sqlite_machine, "PATIENCE", 0.3)
    negastore.open(db := share / "a.db", "external").close()

    def visit(_):
        with closing(Location(db).connect(write=False)):
            return (share / "a.db-machine").exists()

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(visit, range(100)))


def test_containers_with_names_of_their_own_share_a_local_disk(share):
    with on_machine("one"), negastore.open(db := share / "local" / "a.db", "external"):  # noqa: SIM117
        with on_machine("two"), negastore.open(db, readonly=True) as reader:
            assert reader.status().writer.endswith("one")


def test_a_file_that_goes_just_before_it_is_read_gets_a_clear_error(tmp_path):
    with pytest.raises(negastore.Error, match=r"gone\.db"):
        SqliteDatabase("gone.db", tmp_path / "gone.db", write=False)
