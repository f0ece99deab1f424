"""PostgreSQL drops the connection or crashes, and the work goes on by itself."""

import itertools
import threading
import uuid

import pytest

import negastore
from negastore.db import session
from tests import postgres
from tests.conftest import unavailable
from tests.faults import proxy, stores
from tests.faults.injection import faults
from tests.faults.jobs import job
from tests.slow import diagonal

CONNECT4 = "connect4:width=4,height=3"


@pytest.fixture(scope="module")
def server():
    """One of its own, since these tests crash it."""
    binaries = postgres.find_binaries()
    if binaries is None:
        unavailable("no PostgreSQL server programs: install them")
    own = postgres.Server(binaries)
    yield own
    own.remove()


@pytest.fixture
def db(server, monkeypatch):
    monkeypatch.setattr(session, "RECONNECT_PAUSE", 0.01)
    return f"{server.url}?schema=s{uuid.uuid4().hex}"


def end_writer(db):
    stores.execute(db, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")


def unbroken(db, chosen, workers):
    with negastore.open(db, chosen.game) as store:
        chosen.work(store, workers)
        return chosen.result(db), store.status().batches


@pytest.mark.parametrize(
    ("name", "workers", "fate"),
    diagonal(
        [("full", 1), ("full", 2), ("uct", 1), ("uct", 2), ("external", 1)],
        [proxy.LOST, proxy.LANDED, proxy.LATE],
    ),
)
def test_the_line_is_cut_during_each_commit(server, db, tmp_path, name, workers, fate):
    chosen = job(name, tmp_path)
    expected, batches = unbroken(db, chosen, workers)
    with proxy.proxy_to(server.port) as line:
        through = db.replace(f":{server.port}/", f":{line.server_address[1]}/")
        for commit in range(1, batches + 1) if fate != proxy.LATE else [1]:
            stores.empty(db)
            line.commits, line.cut_at, line.fate = 0, commit, fate
            with negastore.open(through) as store:
                answer = chosen.work(store, workers)
                assert line.commits >= commit
                assert store.verify().problems == []
                assert chosen.result(db) == expected
                assert store.status().batches == batches
                assert answer is None or (answer.run.stopped, answer.run.batches) == (
                    "done",
                    batches,
                )


@pytest.mark.parametrize(("name", "workers"), [("full", 2), ("external", 1)])
def test_the_writers_session_is_ended_step_by_step(db, tmp_path, name, workers, every):
    chosen = job(name, tmp_path)
    expected, _ = unbroken(db, chosen, workers)
    for fault in faults(lambda _: end_writer(db), at_least=30, steps=every(7, itertools.count())):
        stores.empty(db)
        with negastore.open(db) as store:
            with fault.armed():
                chosen.work(store, workers)
            assert chosen.result(db) == expected, fault.step


def once_under_way(action):
    """A progress callback. `done` on it says that the action was taken."""

    def progress(report):
        if report.batches >= 3 and not progress.done:
            progress.done = True
            action()

    progress.done = False
    return progress


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_outlasts_a_crash_of_the_server(server, db, new_sqlite, workers):
    restart = threading.Timer(0.1, server.start)
    crash = once_under_way(lambda: (server.crash(), restart.start()))
    settings = {"playouts": 600, "batch_size": 50, "workers": workers}
    with negastore.open(db, CONNECT4) as store:
        store.status()  # leaves a reader's connection idle across the crash
        assert store.uct(**settings, progress=crash).run.stopped == "done"
        restart.join()
        assert store.verify().ok
        assert store.status().writer is not None
    with negastore.open(other := new_sqlite(), CONNECT4) as store:
        store.uct(**settings)
    assert stores.contents(db) == stores.contents(other)


def test_reconnecting_gives_up_and_the_store_can_resume_later(server, db, monkeypatch):
    monkeypatch.setattr(session, "RECONNECT_SECONDS", 0.1)
    settings = {"strategy": "full", "batch_size": 200, "workers": 1}
    with negastore.open(db, CONNECT4) as store:
        try:
            with pytest.raises(negastore.StorageError, match="could not be made again"):
                store.solve(**settings, progress=once_under_way(server.crash))
        finally:
            server.start()
        assert store.status().batches >= 3
        assert store.solve(**settings).final
        assert store.verify().ok


def test_a_writer_takes_in_what_another_wrote_while_it_was_cut_off(db):
    def rival():
        end_writer(db)
        with negastore.open(db) as other:
            other.solve("2 2", strategy="full", max_batches=2, batch_size=30)

    interlude = once_under_way(rival)
    with negastore.open(db, CONNECT4) as store:
        assert store.solve(strategy="full", batch_size=200, workers=1, progress=interlude).final
        assert interlude.done
        assert store.verify().ok


def test_a_wrong_password_is_bad_input_and_is_not_shown(server, db):
    rules = server.folder / "data" / "pg_hba.conf"
    rules.write_text("host all guest 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    stores.execute(db, "CREATE ROLE guest LOGIN PASSWORD 'right'")
    server.crash()
    server.start()
    with pytest.raises(negastore.InputError, match="authentication failed") as caught:
        negastore.open(db.replace("//negastore@", "//guest:hunter2@"), CONNECT4)
    assert "hunter2" not in str(caught.value)
