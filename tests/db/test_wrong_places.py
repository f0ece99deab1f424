"""What is not the right store is refused, untouched, with the cause and without a password."""

import os
from pathlib import Path

import pytest

import negastore
from tests import postgres
from tests.faults import stores, victim


def tictactoe(db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full")


def cut(db, size):
    tictactoe(db)
    Path(db).write_bytes(Path(db).read_bytes()[:size])


def from_the_future(db):
    tictactoe(db)
    stores.execute(db, "UPDATE alembic_version SET version_num = '0999'")


def somebody_elses(db):
    if "://" in db:
        stores.execute(db, f"CREATE SCHEMA {db.rpartition('=')[2]}")
    stores.execute(
        db, "CREATE TABLE alembic_version (version_num TEXT)", "CREATE TABLE users (name TEXT)"
    )


WRONG = {
    "somebody else's": (somebody_elses, "holds other tables"),
    "newer": (from_the_future, "newer release"),
    "another game's": (lambda db: negastore.open(db, "number").close(), "holds the game number"),
    "text": (lambda db: Path(db).write_text("Dear diary,\n" * 50), "not a database"),
    "one byte": (lambda db: Path(db).write_text("1"), "not a negastore store"),
    "half": (lambda db: cut(db, 20 * 4096), "truncated"),
    "all but a little": (lambda db: cut(db, -100), "truncated"),
    "a header": (lambda db: cut(db, 60), "truncated"),
}


def assert_refused(db, cause, elsewhere):
    for use in (
        lambda: negastore.open(db, "tictactoe"),
        lambda: negastore.open(db, "tictactoe", readonly=True),
        lambda: negastore.upgrade(db, "tictactoe"),
        lambda: negastore.copy(db, elsewhere, game="tictactoe"),
    ):
        with pytest.raises(negastore.InputError, match=cause):
            use()


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_file_is_refused_untouched(new_sqlite, tmp_path, name):
    make, cause = WRONG[name]
    make(db := new_sqlite())
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert_refused(db, cause, new_sqlite())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", list(WRONG)[:3])
def test_a_wrong_schema_is_refused_untouched(new_postgres, new_sqlite, name):
    make, cause = WRONG[name]
    make(db := new_postgres())
    tables = "SELECT oid FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
    before = stores.execute(db, f"{tables} ORDER BY oid", "SELECT * FROM alembic_version")
    assert_refused(db, cause, new_sqlite())
    assert stores.execute(db, f"{tables} ORDER BY oid", "SELECT * FROM alembic_version") == before


@pytest.mark.parametrize(
    "name", ["a b.db", "#1.db", "100%41.db", "what?mode=ro", "ゲーム.db", "~x", "file:x", "\udce9"]
)
def test_any_file_name_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with negastore.open(name, "tictactoe") as store:
        assert store.solve().value == 0
    assert os.listdir() == [name]
    assert stores.problems(name) == []


def test_a_sqlite_url_and_a_link_name_the_same_store(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "a b.db")
    with (
        negastore.open(f"sqlite:///{tmp_path}/a b.db", "tictactoe"),
        pytest.raises(negastore.BusyError),
    ):
        negastore.open(tmp_path / "link")


@pytest.mark.parametrize(
    "place", ["", "sqlite:///:memory:", "sqlite://", ".", "no/folder.db", "pipe", "x" * 300]
)
def test_a_place_that_cannot_hold_a_store(tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    with pytest.raises(negastore.InputError):
        negastore.open(place, "tictactoe")
    assert os.listdir() == ["pipe"]


def test_any_schema_name_works(postgres_url):
    db = f"{postgres_url}{'&' if '?' in postgres_url else '?'}schema=A%22b%20%25s%3B%C3%A9"
    with negastore.open(db, "tictactoe") as store:
        assert store.solve().value == 0
        assert list(store.sql("SELECT current_schema() AS s")) == [{"s": 'A"b %s;é'}]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@{closed}/db",
        "postgres://me@{closed}/db?password=hunter2",
        "postgresql://me:hunter2@{closed}/db?nonsense=1",
        "postgresql://me:hunter2@{closed}/db?port=x",
        "postgresql://me:hunter2@{closed}x/db",
        "postgresql://me:hunter2@{closed}/db?schema=pg_x",
        "postgresql://me:x@{closed}?hunter2@{closed}/db",
        "postgresql://{closed}/db?password=hunter2@{closed}",
        "postgresql+psycopg:/me:hunter2@{closed}/db",
        " postgresql://me:hunter2@{closed}/db",
        "mysql://me:hunter2@{closed}/db",
        "sqlite://me:hunter2@{closed}/db",
        "user=me password=hunter2",
    ],
)
def test_no_error_shows_a_password(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with postgres.closed_port() as port:
        text = url.format(closed=f"127.0.0.1:{port}")
        for place in (text, Path(text)):
            with pytest.raises(negastore.Error) as caught:
                negastore.open(place, "tictactoe")
            assert "hunter2" not in str(caught.value)
    assert os.listdir() == []


@pytest.mark.parametrize("before", [[], ["status", "a.db"]])
def test_a_usage_error_shows_no_password(tmp_path, before):
    with postgres.closed_port() as port:
        url = f"postgresql://me:hunter2@127.0.0.1:{port}/db?password=hunter2"
        status, output, errors = victim.run(tmp_path, *before, url)
    assert status == 2
    assert "me:***@" in errors
    assert "hunter2" not in output + errors
