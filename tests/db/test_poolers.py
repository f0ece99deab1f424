"""Stores behind a real PgBouncer, which gives sessions to clients in turn."""

import uuid
from contextlib import closing

import pytest

import negastore
from negastore.db import session
from tests import postgres
from tests.conftest import unavailable
from tests.faults import stores
from tests.faults.jobs import job

POOLS = {mode: f"pool_mode={mode}" for mode in ("transaction", "session", "statement")}
LOCKS = "FROM pg_locks WHERE locktype = 'advisory'"


@pytest.fixture(scope="module")
def server():
    binaries = postgres.find_binaries()
    if binaries is None or postgres.find_pgbouncer() is None:
        unavailable("no PostgreSQL server programs, or no PgBouncer: install them")
    own = postgres.Server(binaries)
    yield own
    own.remove()


@pytest.fixture(scope="module", params=[0, 1], ids=["newest session", "each session in turn"])
def pooler(server, request):
    with postgres.pgbouncer(server, POOLS, server_round_robin=request.param) as url:
        import psycopg

        with psycopg.connect(f"{url}/transaction") as a, psycopg.connect(f"{url}/transaction") as b:
            for connection in a, b:  # leaves two sessions in the pool
                connection.execute("SELECT 1")
        yield url


@pytest.fixture
def place(server, pooler):
    """Gives a new store's URL through the pooler, and its direct one."""

    def urls(mode="transaction"):
        schema = f"?schema=s{uuid.uuid4().hex}"
        return f"{pooler}/{mode}{schema}", server.url + schema

    return urls


def tell(store, key):
    with store.batch() as batch:
        batch.terminal(key, 1)


def keys(db):
    return [key for (key,) in stores.execute(db, "SELECT key FROM positions ORDER BY key")[0]]


@pytest.mark.parametrize("mode", ["transaction", "session"])
def test_each_store_keeps_its_own_batches_and_its_one_writer(place, mode):
    (a, direct_a), (b, direct_b) = place(mode), place(mode)
    with negastore.open(b, "external") as store:
        tell(store, 9)
    with negastore.open(a, "external") as writer, negastore.open(b, readonly=True) as reader:
        for key in range(1, 8):  # often enough for the driver to prepare statements
            assert [row["key"] for row in reader.sql("SELECT key FROM positions")] == [9]
            tell(writer, key)
            assert (reader.status().nodes, writer.status().nodes) == (1, key)
        for url in a, direct_a:
            with pytest.raises(negastore.BusyError, match="already open for writing"):
                negastore.open(url)
    assert (keys(direct_a), keys(direct_b)) == ([*range(1, 8)], [9])
    assert stores.execute(direct_a, f"SELECT 1 {LOCKS}") == [[]]


def test_other_clients_settings_and_ours_stay_apart(place, pooler):
    import psycopg

    asked = "SELECT current_setting('search_path'), current_setting('enable_seqscan')"
    db, direct = place()
    with closing(psycopg.connect(f"{pooler}/transaction", autocommit=True)) as other:
        before = other.execute(asked).fetchone()
        with negastore.open(db, "external") as store:
            tell(store, 1)
            store.status()
        assert [other.execute(asked).fetchone() for _ in range(4)] == [before] * 4
        for _ in range(4):
            other.execute(f"SET search_path = {db.rpartition('=')[2]}")
        with pytest.raises(negastore.InputError, match="There is no store"):
            negastore.open(f"{pooler}/transaction")
        for _ in range(4):
            other.execute("RESET search_path")
    assert keys(direct) == [1]


@pytest.mark.parametrize("name", ["full", "uct", "tablebase"])
def test_runs_copies_and_merges(place, new_sqlite, tmp_path, name, caplog):
    chosen = job(name, tmp_path)
    (db, direct), (copy, _), (merged, result) = place(), place(), place()
    for where in db, (plain := new_sqlite()):
        with negastore.open(where, chosen.game) as store:
            chosen.work(store, 2)
    assert chosen.result(direct) == chosen.result(plain)
    assert "not given back" not in caplog.text
    negastore.copy(db, copy)
    negastore.merge([db, copy], merged)
    assert stores.contents(result) == stores.contents(plain)
    assert stores.problems(merged) == []


def test_a_writer_outlasts_errors_and_the_loss_of_its_session(place, monkeypatch):
    monkeypatch.setattr(session, "RECONNECT_PAUSE", 0.01)
    db, direct = place()
    with negastore.open(db, "external") as store:
        tell(store, 1)
        with pytest.raises(negastore.ContradictionError), store.batch() as batch:
            batch.terminal(1, 0)
        tell(store, 2)
        stores.execute(direct, f"SELECT pg_terminate_backend(pid) {LOCKS}")
        tell(store, 3)
        holding = f"SELECT backend_xmin FROM pg_stat_activity WHERE pid IN (SELECT pid {LOCKS})"
        assert stores.execute(direct, holding) == [[(None,)]]  # so it holds back no vacuum
    assert keys(direct) == [1, 2, 3]


def test_a_pooler_without_transactions_is_refused_by_name(place):
    with pytest.raises(negastore.InputError, match="statement pooling mode"):
        negastore.open(place("statement")[0], "external")


def test_a_session_that_lacks_the_lock_commits_nothing(new_postgres):
    with negastore.open(db := new_postgres(), "external") as store:
        store._writer.session.outbox().database.scalar("SELECT pg_advisory_unlock_all()")
        with pytest.raises(negastore.BusyError, match=r"does not hold the lock.*pooler"):
            tell(store, 1)
        assert keys(db) == []
