"""Limits that a database sets on parameters and time never cut negastore's own work short."""

import sqlite3
import time
import uuid
from contextlib import closing

import pytest

import negastore
from negastore.db import cloning
from tests.faults import stores

LOGGED = 70_000


def test_a_history_of_any_length(db, monkeypatch):
    with negastore.open(db, "tictactoe") as store:
        assert store.history(2**31) == []
        store.solve(strategy="full", batch_size=1, max_batches=1)
    with closing(stores.connect(db)) as connection:
        names = [column[0] for column in connection.execute("SELECT * FROM ns_batch").description]
    copied = ", ".join("i" if name == "number" else name for name in names)
    stores.execute(
        db,
        f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {LOGGED}) "
        f"INSERT INTO ns_batch SELECT {copied} FROM n, ns_batch",
        f"UPDATE ns_store SET batches = {LOGGED}",
    )

    def as_in_stock_builds(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
        return connection

    def numbers(points):
        return [batch.number for batch in store.history(points)]

    monkeypatch.setattr(sqlite3, "connect", as_in_stock_builds)
    with negastore.open(db, readonly=True) as store:
        assert numbers(LOGGED) == numbers(2**70) == list(range(1, LOGGED + 1))
        assert len(set(numbers(LOGGED - 1))) == LOGGED - 1
        assert (numbers(1), numbers(3)) == ([LOGGED], [1, LOGGED // 2, LOGGED])


@pytest.fixture
def limited(new_postgres):
    """Gives a place for a store, as a role that has a time limit of half a second."""
    db, role = new_postgres(), f"limited_{uuid.uuid4().hex}"

    def place(limit):
        if stores.execute(db, f"SELECT 1 FROM pg_settings WHERE name = '{limit}'") == [[]]:
            pytest.skip(f"this PostgreSQL is too old to have {limit}")
        stores.execute(db, f"ALTER ROLE {role} SET {limit} = '500ms'")
        return db.replace("schema=", f"user={role}&password={role}&schema=")

    stores.execute(db, f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{role}'")
    yield place
    stores.execute(db, f"DROP OWNED BY {role} CASCADE", f"DROP ROLE {role}")


@pytest.mark.parametrize("limit", ["transaction_timeout", "idle_in_transaction_session_timeout"])
def test_a_copy_outlasts_a_roles_limit(limited, new_sqlite, monkeypatch, limit):
    def slow_clone(*arguments, clone=cloning.clone):
        time.sleep(1)
        clone(*arguments)

    db = limited(limit)
    with negastore.open(source := new_sqlite(), "tictactoe") as store:
        store.solve()
    monkeypatch.setattr(cloning, "clone", slow_clone)
    negastore.copy(source, db)
    negastore.copy(db, back := new_sqlite())
    assert stores.contents(back) == stores.contents(source)


def test_an_idle_store_keeps_its_lock_and_can_still_read(limited):
    with negastore.open(db := limited("idle_session_timeout"), "tictactoe") as store:
        writer = store.status().writer
        time.sleep(1)
        with pytest.raises(negastore.BusyError):
            negastore.open(db)
        assert store.status().writer == writer
        assert store.solve().value == 0


@pytest.mark.parametrize("limit", ["statement_timeout", "transaction_timeout"])
def test_a_users_query_keeps_the_roles_limit(limited, limit):
    with negastore.open(limited(limit), "tictactoe") as store:
        with pytest.raises(negastore.Error, match="timeout"):
            list(store.sql("SELECT pg_sleep(20)"))
        assert store.solve().value == 0
