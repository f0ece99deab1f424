"""SQLite's connections: syncing, interrupts, and network file systems."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

import negastore
from negastore.db import schema, sqlite_machine
from negastore.db.location import Location
from tests.faults import stores


@pytest.mark.parametrize("write", [False, True])
def test_any_connection_may_be_the_last_and_so_syncs_fully(new_sqlite, write):
    negastore.open(db := new_sqlite(), "external").close()
    with closing(Location(db).connect(write=write)) as database:
        assert database.scalar("PRAGMA fullfsync") == 1


def test_an_interrupt_stops_a_vacuum(new_sqlite):
    negastore.open(db := new_sqlite(), "external").close()
    stores.execute(
        db,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        "INSERT INTO ns_work SELECT 1, 1, i, zeroblob(20000) FROM n",
        "DELETE FROM ns_work WHERE number > 1500",
    )
    free = stores.execute(db, "PRAGMA freelist_count")

    class Interrupted(sqlite3.Cursor):
        """The signal comes after a few milliseconds of the process's own time in `VACUUM`."""

        def execute(self, sql, *parameters):
            if sql == "VACUUM":
                signal.setitimer(signal.ITIMER_PROF, 0.002)
            return super().execute(sql, *parameters)

    class Connection(sqlite3.Connection):
        def cursor(self):
            return super().cursor(Interrupted)

    def connect(*arguments, connect=sqlite3.connect, **options):
        return connect(*arguments, factory=Connection, **options)

    before = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sqlite3, "connect", connect)
            database = Location(db).connect(write=True)
        with closing(database), pytest.raises(KeyboardInterrupt):
            database.reclaim(schema.work)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    assert stores.execute(db, "PRAGMA freelist_count") == free
    assert stores.execute(db, "SELECT count(*) FROM ns_work") == [[(1500,)]]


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
