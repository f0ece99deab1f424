"""Distances after full solves of random graphs, against the naive reference."""

import numpy as np
import pytest

import negastore
from negastore.search.pace import Pace
from tests.faults import stores
from tests.frozen.thaw import thaw
from tests.graph.test_properties import forgetful  # noqa: F401
from tests.reference import Model, assert_distances, long_model


def model_file(tmp_path, seed):
    model = long_model(seed, loops=seed % 4 > 0, max_value=[1, 3, None][seed % 3])
    return model, model.write(tmp_path / f"{seed}.json")


def test_a_full_solve_gives_every_distance(new_db, tmp_path, every):
    longest = 0
    for seed in every(3, range(40)) if new_db().endswith(".db") else range(3):
        model, file = model_file(tmp_path, seed)
        with negastore.open(new_db(), file) as store:
            root = store.solve(strategy="full")
            found = assert_distances(store, model)
            assert found.keys() == model.reachable() & model.distances().keys()
            assert root.distance == found.get("n0")
            if root.distance:
                assert [m.distance for m in store.line().moves] == [*range(root.distance, 0, -1)]
            assert store.verify().problems == []
            longest = max([longest, *found.values()])
    assert longest > 9


@pytest.mark.usefixtures("forgetful")
def test_in_little_memory_and_stopped_at_every_wave_they_are_never_wrong(
    new_sqlite, tmp_path, monkeypatch, every
):
    def overdue(pace):
        pace.looks = getattr(pace, "looks", 0) + 1
        return pace.looks > 3

    monkeypatch.setattr(Pace, "overdue", overdue)
    resumed = 0
    for seed in every(6, range(100, 106)):
        model, file = model_file(tmp_path, seed)
        db, stopped = new_sqlite(), "limit"
        while stopped != "done":
            with negastore.open(db, file) as store:
                resumed += store._writer.graph.distances.deriving
                stopped = store.solve(strategy="full", batch_size=20, max_batches=1).run.stopped
                found = assert_distances(store, model)
                assert store.verify().problems == []
        assert found.keys() == model.reachable() & model.distances().keys()
    assert resumed > 1


@pytest.mark.parametrize("small", [False, True])
def test_sweeps_that_overlap_and_other_searches_leave_none_out(
    new_sqlite, tmp_path, request, small, every
):
    if small:
        request.getfixturevalue("forgetful")
    for seed in every(5, range(200, 210)):
        model, file = model_file(tmp_path, seed)
        with negastore.open(new_sqlite(), file) as store:
            store.solve("n3", strategy="full", batch_size=4, max_batches=2)
            store.solve("n5", strategy="full", batch_size=3, max_batches=2)
            store.solve("n1", probe_nodes=50)
            for root in ("n3", "n0", "n5"):
                store.solve(root, strategy="full")
                found = assert_distances(store, model)
                assert found.keys() >= model.reachable(root) & model.distances().keys()
                assert store.verify().problems == []


@pytest.mark.usefixtures("forgetful")
def test_a_store_that_was_swept_without_distances_gets_them(db, tmp_path):
    model, file = model_file(tmp_path, 5)
    with negastore.open(db, file) as store:
        store.solve(strategy="full")
    stores.execute(db, "DELETE FROM ns_distance", "UPDATE ns_root SET measured = NULL")
    with negastore.open(db) as store:
        assert store.verify().problems == []
        assert store.solve(strategy="full").run.expanded == 0
        found = assert_distances(store, model)
        assert found.keys() == model.reachable() & model.distances().keys()
        assert max(found.values()) > 2
        assert store.solve(strategy="full").run.batches == 0


def test_a_sweep_that_the_first_release_began_ends_with_the_same(new_sqlite, tmp_path):
    thaw("0001", "go", old := new_sqlite(), tmp_path)
    negastore.upgrade(old)
    found = []
    for db in (old, new_sqlite()):
        with negastore.open(db, "go:width=3,height=2") as store:
            store.solve(strategy="full")
            assert store.verify().problems == []
            found.append(list(store.sql("SELECT * FROM distances WHERE distance > 0 ORDER BY key")))
    assert found[0] == found[1] != []


def test_copies_keep_them_under_new_keys(db, new_sqlite):
    with negastore.open(source := new_sqlite(), "tictactoe") as store:
        store.solve(strategy="full")
        before = store.query("a1 b1")
    negastore.copy(source, db, zobrist_seed=7)
    with negastore.open(db) as store:
        assert [m.distance for m in store.query("a1 b1").moves] == [
            m.distance for m in before.moves
        ]
        assert store.query("a1 b1").distance == before.distance > 1
        assert store.verify().problems == []


def test_retracting_evidence_drops_the_distances_that_rest_on_it(db):
    with negastore.open(db, "external:max_value=1") as store:
        with store.batch() as batch:
            batch.expand(1, {"on": 2})
            batch.tighten(2, -1, -1)
        graph = store._writer.graph
        slots = graph.find(np.array([1, 2], np.uint64))
        graph.distances.record(slots, np.array([5, 4]), np.array([graph.nodes(slots).id[1], 0]))
        graph.commit("batch", "test")
        assert store.get(1).distance == 5
        with store.batch() as batch:
            batch.retract(2)
        assert [position.distance for position in store.get_many([1, 2])] == [None, None]
        assert store.verify().problems == []


# `a` wins at once, or goes round through `b`, or takes the long way through `c`.
ROUND = Model(
    {
        "n0": [("a", False), ("d", False)], "a": [("b", False), ("lost", False), ("c", False)],
        "b": [("a", False)], "c": [("d", False)], "d": [("e", False)], "e": [("f", False)],
        "f": [("lost", False)], "x": [("x", False)],
    },
    {"lost": -1}, 1,
)  # fmt: skip
FORGERIES = {
    "too long": ("UPDATE ns_distance SET distance = 6 WHERE id = {n0}", "do not give"),
    "too short": ("UPDATE ns_distance SET distance = 2, best = {a} WHERE id = {n0}", "do not give"),
    "a slow win": ("UPDATE ns_distance SET distance = 5, best = {c} WHERE id = {a}", "do not give"),
    "a slow move": ("UPDATE ns_distance SET best = {b} WHERE id = {a}", "do not give"),
    "no child": ("UPDATE ns_distance SET best = {f} WHERE id = {b}", "do not give"),
    "of a draw": ("INSERT INTO ns_distance VALUES ({x}, 0, 3)", "do not give"),
    "of an end": ("INSERT INTO ns_distance VALUES ({lost}, 0, 3)", "do not give"),
    "of no node": ("INSERT INTO ns_distance VALUES (99, 0, 3)", "a distance for a node"),
    "missing": ("DELETE FROM ns_distance WHERE id = {n0}", "has no distance"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_verify_finds_a_false_distance(new_sqlite, tmp_path, forgery):
    with negastore.open(db := new_sqlite(), ROUND.write(tmp_path / "round.json")) as store:
        assert store.solve_many(["n0", "x"], strategy="full")[0].distance == 4
        ids = {row["state"]: row["id"] for row in store.sql("SELECT id, state FROM ns_node")}
    statement, words = FORGERIES[forgery]
    stores.execute(db, statement.format(**ids))
    assert words in " ".join(stores.problems(db))
