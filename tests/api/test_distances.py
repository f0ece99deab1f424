"""Recorded distances, as readers see them."""

import numpy as np

import negastore
from tests.reference import Model

# `slow` wins too, and a search meets it first.
MOVES = {
    "n0": [("slow", False), ("quick", False), ("draw", False)],
    "slow": [("s1", False)], "s1": [("s2", False)], "s2": [("s3", False)], "s3": [("lost", False)],
    "quick": [("q1", False)], "q1": [("lost", False)],
}  # fmt: skip
MODEL = Model(MOVES, {"lost": -1, "draw": 0}, 1)


def test_the_reference_hurries_and_delays():
    assert {n: MODEL.distances()[n] for n in ("n0", "slow", "quick", "draw")} == {
        "n0": 3, "slow": 4, "quick": 2, "draw": 0,
    }  # fmt: skip
    lost = Model(MOVES | {"n0": [("s1", False), ("q1", False)]}, MODEL.values, 1)
    assert lost.distances()["n0"] == 4


def test_a_recorded_distance_brings_its_best_move(db, tmp_path):
    with negastore.open(db, MODEL.write(tmp_path / "graph.json")) as store:
        store.solve("slow")
        store.solve()
        store.solve("quick")
        before = store.query()
        assert (before.best_move, before.distance) == ("slow", None)

        graph = store._writer.graph
        keys = np.array([store.query(name).key for name in ("n0", "quick", "q1")], np.uint64)
        slots = graph.find(keys)
        graph.distances.record(slots[:2], np.array([3, 2]), graph.nodes(slots[1:]).id)
        graph.commit("proof", "test")

        for root in (store.query(), store.get(before.key)):
            assert (root.best_move, root.best_by, root.distance) == ("quick", "proof", 3)
            assert {m.move: m.distance for m in root.moves} == {"slow": None, "quick": 3, "draw": 1}
        assert store.query().as_json()["distance"] == 3
        assert [m.distance for m in store.line().moves] == [3, None, 1]
        rows = store.sql(
            "SELECT p.state, d.distance, b.state AS best_state FROM distances d "
            "JOIN positions p ON p.key = d.key LEFT JOIN positions b ON b.key = p.best_key"
        )
        assert {tuple(row.values()) for row in rows} == {
            ("n0", 3, "quick"), ("quick", 2, "q1"), ("lost", 0, None), ("draw", 0, None),
        }  # fmt: skip
