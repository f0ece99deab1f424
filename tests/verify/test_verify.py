"""`verify` passes on sound stores, and names what has been forged in others."""

import random
import shutil

import pytest

import negastore
from tests.faults import stores
from tests.reference import Model

# `a` can end the game with 1, or go round through `b`. `x` and `y` can only go round.
TRAPS = Model(
    {
        "n0": [("a", False), ("x", False)],
        "a": [("b", True), ("lose", False)],
        "b": [("a", True)],
        "x": [("y", False)],
        "y": [("x", False)],
    },
    {"lose": -1},
    max_value=1,
)


def solved(db, tmp_path, **limits):
    """The ids of the nodes, by name."""
    with negastore.open(db, TRAPS.write(tmp_path / "traps.json")) as store:
        store.solve(strategy="full", **limits)
        assert store.verify().problems == []
        return {row["state"]: row["id"] for row in store.sql("SELECT id, state FROM ns_node")}


FORGERIES = {
    "a bound": (["UPDATE ns_node SET low = -1, high = -1 WHERE id = {b}"], "do not give"),
    "a loop of bounds": (
        [
            "DELETE FROM ns_reach",
            "UPDATE ns_root SET measured = NULL",
            "UPDATE ns_node SET low = 1, high = 1, best = {y} WHERE id = {x}",
            "UPDATE ns_node SET low = -1, high = -1 WHERE id = {y}",
            "UPDATE ns_node SET low = -1, high = -1 WHERE id = {n0}",
        ],
        "rest on a loop",
    ),
    "a missing edge": (
        [
            "DELETE FROM ns_edge WHERE parent = {n0} AND child = {a}",
            "UPDATE ns_store SET edges = edges - 1",
        ],
        "lacks the edge of a legal move",
    ),
    "a turn": (["UPDATE ns_edge SET same_player = TRUE WHERE parent = {x}"], "no legal move"),
    "a key": (["UPDATE ns_node SET key = 7 WHERE id = {y}"], "wrong key"),
    "a terminal value": (
        ["UPDATE ns_node SET low = 0, high = 0 WHERE id = {lose}"],
        "on its terminal value",
    ),
    "a best move that cycles": (["UPDATE ns_node SET best = {b} WHERE id = {a}"], "round a loop"),
    "evidence": (["INSERT INTO ns_evidence VALUES ({x}, 0, -1, 1, 0, 0)"], "cannot be probed"),
    "a missing node": (["DELETE FROM ns_node WHERE id = {y}"], "is missing"),
    "a missing batch": (["DELETE FROM ns_batch WHERE number = 1"], "has gaps"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_named(db, tmp_path, name):
    ids = solved(db, tmp_path)
    statements, complaint = FORGERIES[name]
    stores.execute(db, *(statement.format(**ids) for statement in statements))
    assert complaint in " ".join(stores.problems(db))


@pytest.mark.parametrize("node", ["n0", "x"])
def test_a_wrong_final_flag(db, tmp_path, node):
    ids = solved(db, tmp_path, batch_size=1, max_batches=1)
    stores.execute(db, f"INSERT INTO ns_reach VALUES ({ids[node]}, 0, -1, 1)")
    with negastore.open(db, readonly=True) as store:
        assert store.query(node).final
        assert "held to be final" in " ".join(store.verify().problems)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("UPDATE ns_tally SET visits = visits + 1 WHERE id = 1", "do not add up"),
        ("UPDATE ns_edge_tally SET visits = visits + 1 WHERE parent = 1", "do not add up"),
        ("UPDATE ns_tally SET mean = 1.5 WHERE id = 2", "mean outside"),
        ("DELETE FROM ns_tally", "no node has"),
    ],
)
def test_inconsistent_visits(db, statement, complaint):
    with negastore.open(db, "tictactoe") as store:
        store.uct(playouts=100)
        assert store.verify().ok
    stores.execute(db, statement)
    assert complaint in " ".join(stores.problems(db))


def test_only_a_deep_check_refutes_a_probed_bound(db):
    with negastore.open(db, "tictactoe") as store:
        store.uct(playouts=0)  # stores the root and no more
    stores.execute(
        db,
        "INSERT INTO ns_evidence VALUES (1, 0, 1, 1, 0, 0)",
        "UPDATE ns_node SET low = 1 WHERE id = 1",
    )
    assert stores.problems(db) == []
    assert "a new search refutes" in " ".join(stores.problems(db, deep=True))


@pytest.mark.parametrize("length", [2, 16])
def test_a_deep_check_refutes_a_distance_above_a_tablebase(new_sqlite, tmp_path, length):
    """The root's other move is left open, so its distance does not follow from its children's.
    A short probe finds the first length, and only a solve with the tablebase the second."""
    moves = {
        f"c{n}.{way}": [(f"c{n - 1}.{on}", False) for on in range(40)]
        for n in range(1, length + 1)
        for way in range(40)
    }
    moves |= {"n0": [(f"c{length}.0", False), ("x", False)], "x": [("x", False)]}
    model = Model(moves, {f"c0.{way}": -1 for way in range(40)}, max_value=1)
    with negastore.open(db := new_sqlite(), model.write(tmp_path / "ladder.json")) as store:
        store.solve(f"c{length}.0", strategy="tablebase")
        assert store.solve(shortest=True, proof_nodes=0).distance == length + 1
        assert store.verify(deep=True).problems == []
    forgery = f"UPDATE ns_distance SET best = 0, distance = {length - 1} WHERE distance > {length}"
    stores.execute(db, forgery)
    assert stores.problems(db) == []
    assert "distance that a new search refutes" in " ".join(stores.problems(db, deep=True))


def test_a_forgery_is_found_in_a_store_larger_than_memory(new_sqlite):
    with negastore.open(db := new_sqlite(), "connect4:width=4,height=3,symmetry=off") as store:
        store.solve(strategy="full")
    assert stores.problems(db, memory="1MB") == []
    stores.execute(db, "UPDATE ns_node SET low = 1 - abs(low), high = 1 - abs(low) WHERE id = 999")
    assert stores.problems(db, memory="1MB")


COLUMNS = {
    "ns_node": ("id", "key", "low", "high", "kind", "state"),
    "ns_edge": ("parent", "child", "move", "same_player"),
    "ns_tally": ("id", "visits", "playouts"),
    "ns_edge_tally": ("parent", "move", "visits"),
}
RUBBISH = ("-70", "1000003", "1 << 40", "'text'", "x'ffffffffffffffffffffffffffffffffff'", "x'fe'")


@pytest.mark.parametrize("game", ["tictactoe", "graph"])
def test_rubbish_in_any_column_is_a_problem_and_no_crash(new_sqlite, tmp_path, game, every):
    game = stores.LOOPS.write(tmp_path / "loops.json") if game == "graph" else game
    with negastore.open(sound := new_sqlite(), game) as store:
        store.uct(playouts=40)
    chance = random.Random(0)
    for table, columns in COLUMNS.items():
        row = (
            "id = 2"
            if "id" in columns
            else f"parent = 1 AND move = (SELECT min(move) FROM {table} WHERE parent = 1)"
        )
        for column in columns:
            choices = RUBBISH[:3] if column == "id" else RUBBISH
            for rubbish in every(2, chance.sample(choices, len(choices))):
                shutil.copy(sound, db := new_sqlite())
                stores.execute(db, f"UPDATE {table} SET {column} = {rubbish} WHERE {row}")
                assert stores.problems(db), (table, column, rubbish)
