"""`sql` reads anything, and writes nothing."""

from contextlib import closing, suppress

import pytest

import negastore
from negastore.db.location import Location
from tests.faults import stores, victim

WRITES = [
    "DELETE FROM ns_edge",
    "UPDATE ns_node SET low = 1 RETURNING id",
    "INSERT INTO ns_move_name VALUES (99, 'x')",
    "DROP VIEW moves",
    "CREATE TABLE extra (n INTEGER)",
    "SELECT 1; DELETE FROM ns_edge",
    "COMMIT; DELETE FROM ns_edge",
    "EXPLAIN SELECT 1; COMMIT; DELETE FROM ns_edge",
    "WITH gone AS (DELETE FROM ns_edge RETURNING 1) SELECT * FROM gone",
    "WITH one AS (SELECT 1) DELETE FROM ns_edge",
    "SELECT * INTO extra FROM ns_node",
    "EXPLAIN ANALYZE DELETE FROM ns_edge",
    "PRAGMA query_only = OFF",
    "PRAGMA journal_mode = DELETE",
    "UPDATE sqlite_master SET name = 'x'",
    "ATTACH '{folder}/other.db' AS other",
    "VACUUM INTO '{folder}/other.db'",
]
UNREADABLE = [
    "",
    ";",
    "-- nothing",
    "SELECT",
    "SELEC 1",
    "SELECT nothing",
    "SELECT 1\0",
    "SELECT '\ud800'",
    "SELECT ?",
]


@pytest.fixture
def store(db):
    with negastore.open(db, "tictactoe") as opened:
        opened.solve(strategy="full", batch_size=20, max_batches=1)
        yield opened


def test_no_statement_writes(store, db, tmp_path):
    before = stores.contents(db)
    for statement in [*WRITES, *UNREADABLE]:
        with pytest.raises(negastore.InputError):
            list(store.sql(statement.replace("{folder}", str(tmp_path))))
    # Some releases of PostgreSQL allow this in a read-only transaction, which never commits.
    with suppress(negastore.InputError):
        list(store.sql("EXPLAIN ANALYZE CREATE TABLE extra AS SELECT 1"))
    with pytest.raises(negastore.InputError, match="extra"):
        store.sql("SELECT * FROM extra")
    assert stores.contents(db) == before
    assert not (tmp_path / "other.db").exists()


def test_queries_as_people_write_them(store):
    def rows(query):
        return list(store.sql(query))

    assert rows("select '100%' AS a, ':b' AS b, '%s?' AS c;") == [
        {"a": "100%", "b": ":b", "c": "%s?"}
    ]
    assert rows("-- a comment\nSELECT sum(nodes_added) AS n FROM batches") == [
        {"n": store.status().nodes}
    ]
    assert rows('SELECT 1 AS a, 2 AS "a:1", 3 AS a') == [{"a": 1, "a:1": 2, "a:2": 3}]
    assert rows("EXPLAIN SELECT * FROM roots")
    assert store.sql("SELECT key, low FROM roots WHERE 1 = 0").columns == ["key", "low"]


def test_a_servers_time_limit_binds_only_a_users_query(new_postgres):
    db = f"{new_postgres()}&options=-c%20statement_timeout%3D9s"
    limit = "SELECT current_setting('statement_timeout') AS seconds"
    with negastore.open(db, "tictactoe") as store:
        assert list(store.sql(limit)) == [{"seconds": "9s"}]
    with closing(Location(db).connect(write=True)) as database:
        assert database.scalar(limit) == "0"


def test_json_has_null_for_what_is_no_number(new_postgres, tmp_path):
    negastore.open(db := new_postgres(), "tictactoe").close()
    query = "SELECT 'nan'::numeric AS a, ARRAY[1.5, 'inf']::float8[] AS b"
    assert victim.run(tmp_path, "sql", db, query, "--json")[1] == '{"a": null, "b": [1.5, null]}\n'
