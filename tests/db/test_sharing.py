"""One writer, any number of readers, and the files that they leave."""

import os
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import negastore
from negastore.db import sqlite
from tests.faults import stores

GAME = "connect4:width=4,height=3"
NOBODY = 65534
ONE_BATCH = {"strategy": "full", "batch_size": 100, "max_batches": 1}


def test_a_second_writer_is_refused_until_the_first_closes(db):
    with negastore.open(db, GAME):
        with pytest.raises(negastore.BusyError, match=f"process {os.getpid()} on "):
            negastore.open(db)
        with negastore.open(db, readonly=True) as reader:
            assert reader.status().nodes == 0
    negastore.open(db).close()


@pytest.mark.parametrize("host", ["short", "long" * 20])
def test_a_second_writer_in_the_same_process_is_told_to_close_the_first(db, monkeypatch, host):
    monkeypatch.setattr("socket.gethostname", lambda: host)
    with negastore.open(db, GAME), pytest.raises(negastore.BusyError) as refusal:
        negastore.open(db, GAME)
    assert "close()" in str(refusal.value)
    assert "stop it" not in str(refusal.value)


def test_a_creator_that_is_refused_removes_nothing(new_sqlite):
    with negastore.open(db := new_sqlite(), GAME, lazy=True) as late:
        with negastore.open(db, GAME) as first:
            with pytest.raises(negastore.BusyError):
                late.solve(**ONE_BATCH)
            first.solve(**ONE_BATCH)
        assert late.solve(**ONE_BATCH).run.batches == 1
        assert late.status().batches == 2


def test_rivals_for_the_lock_never_hold_it_together(new_sqlite):
    negastore.open(db := new_sqlite(), GAME).close()
    holding, turns = threading.Lock(), []

    def contend(_):
        for _ in range(10):
            with suppress(negastore.BusyError), negastore.open(db) as store:
                assert holding.acquire(blocking=False)
                turns.append(store.status().writer)
                holding.release()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(contend, range(4)))
    assert len(turns) >= 4


def test_threads_can_create_stores_at_once(new_sqlite):
    places = [new_sqlite() for _ in range(6)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda db: negastore.open(db, GAME).close(), places))
    assert [stores.problems(db) for db in places] == [[]] * 6


def test_a_torn_lock_file_is_replaced(new_sqlite):
    negastore.open(db := new_sqlite(), GAME).close()
    Path(f"{db}-lock").write_bytes(b"torn" * 100)
    with negastore.open(db) as store:
        assert store.status().writer is not None


def test_a_writer_whose_lock_file_was_deleted_cannot_commit(new_sqlite):
    with negastore.open(db := new_sqlite(), GAME) as first:
        os.unlink(f"{db}-lock")
        with negastore.open(db) as second:
            with pytest.raises(negastore.BusyError, match="lost its lock"):
                first.solve(**ONE_BATCH)
            assert second.status().batches == 0
            first.close()
            assert second.solve(**ONE_BATCH).run.batches == 1


def test_a_writer_cannot_commit_after_a_batch_that_is_not_its_own(db):
    with negastore.open(db, GAME) as store:
        store.solve(**ONE_BATCH)
        before = stores.contents(db)
        stores.execute(db, "UPDATE ns_store SET batches = batches + 1")
        with pytest.raises(negastore.BusyError, match="Another writer has committed"):
            store.solve(**ONE_BATCH)
    assert stores.contents(db) == before


def test_a_writer_stops_when_its_file_is_moved(new_sqlite):
    with negastore.open(db := new_sqlite(), GAME) as store:
        store.solve(**ONE_BATCH)
        os.rename(db, moved := new_sqlite())
        with pytest.raises(negastore.StorageError, match="was moved"):
            store.solve(**ONE_BATCH)
    os.rename(moved, db)
    with negastore.open(db) as store:
        assert store.status().batches == 1


def test_readers_see_whole_batches(db):
    """With so little memory, rows are sent well before their batch commits."""
    totals = """SELECT count(*) AS nodes, (SELECT count(*) FROM moves) AS edges,
        (SELECT coalesce(sum(nodes_added), 0) FROM batches) AS nodes_added,
        (SELECT coalesce(sum(edges_added), 0) FROM batches) AS edges_added FROM positions"""
    seen = set()

    def look(_):
        (row,) = reader.sql(totals)
        assert (row["nodes"], row["edges"]) == (row["nodes_added"], row["edges_added"])
        assert reader.verify().problems == []
        seen.add(row["nodes"])

    with negastore.open(db, GAME) as store, negastore.open(db, readonly=True) as reader:
        store.solve(strategy="full", batch_size=500, memory="1MB", workers=2, progress=look)
    assert len(seen) >= 3


def test_the_wal_stays_bounded_and_shrinks_after_a_long_reader(new_sqlite, monkeypatch):
    monkeypatch.setattr(sqlite, "CHECKPOINT_BYTES", limit := 128 << 10)

    def wal_sizes(batches):
        for _ in range(batches):
            store.solve(**ONE_BATCH)
            yield os.path.getsize(f"{db}-wal")

    with negastore.open(db := new_sqlite(), "connect4") as store:
        assert max(wal_sizes(20)) < 4 * limit
        rows = store.sql("SELECT key FROM positions")
        assert max(wal_sizes(20)) > 8 * limit
        del rows
        assert list(wal_sizes(3))[-1] < 4 * limit


def test_the_last_to_leave_leaves_one_file(new_sqlite, tmp_path):
    with negastore.open(db := new_sqlite(), GAME) as store:
        reader = negastore.open(db, readonly=True)
        store.solve(**ONE_BATCH)
        reader.status()
    reader.close()
    assert list(tmp_path.iterdir()) == [Path(db)]


@contextmanager
def read_only(folder):
    """Permissions do not bind root, so root becomes nobody for the while."""
    root = os.geteuid() == 0
    folder.chmod(0o555)
    if root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)
        folder.chmod(0o755)


@pytest.fixture
def shelf():
    folder = Path(tempfile.mkdtemp())
    yield folder
    shutil.rmtree(folder)


def test_a_store_in_a_read_only_folder(shelf):
    with negastore.open(db := shelf / "a.db", GAME) as store:
        store.solve(**ONE_BATCH)
        expected = store.query()
    db.chmod(0o644)
    with read_only(shelf):
        reader = negastore.open(db, readonly=True)
        assert reader.query() == expected
        rows = reader.sql("SELECT key FROM positions")
        with pytest.raises(negastore.InputError, match="permissions"):
            negastore.open(db)
    assert list(shelf.iterdir()) == [db]
    with reader, negastore.open(db) as store:
        store.solve(**ONE_BATCH)
        with pytest.raises(negastore.StorageError, match="A writer started"):
            list(rows)
        assert reader.status().batches == 2
