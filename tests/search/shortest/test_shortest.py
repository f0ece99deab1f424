"""`shortest` and `depth` on random graphs, as plain and compiled games, against the reference."""

import logging
import math
from functools import partial

import pytest

import negastore
from negastore.search.shortest import search
from tests.faults import stores
from tests.graph.test_properties import forgetful  # noqa: F401
from tests.reference import Model, assert_distances, long_model, stored_nodes
from tests.search import models

pytestmark = pytest.mark.usefixtures("trusting")


class Plain(models.Plain):
    def __init__(self, seed: int, loops: bool):
        self.seed, self.loops, self.max_value = seed, loops, 1
        self.model = long_model(seed, loops=loops)


class Kernels(models.Kernels):
    def __init__(self, seed: int, loops: bool):
        self.seed, self.loops = seed, loops
        self.take(long_model(seed, loops=loops))


class Bounded(Kernels):
    max_plies = 100


def game_of(seed):
    kind, loops = [(Plain, True), (Kernels, True), (Plain, False), (Kernels, False),
                   (Bounded, False)][seed % 5]  # fmt: skip
    return kind(seed, loops)


def assert_shortest(store, model, name):
    found, distance = store.query(name), model.distances().get(name)
    assert (found.value, found.distance) == (model.results()[name], distance)
    if distance:
        line = store.line(name)
        assert ([m.distance for m in line.moves], line.end) == (
            [*range(distance, 0, -1)],
            "terminal",
        )
    return found


def longest_defence(store, model, name):
    """The plies that the stored best moves take to win, or infinity if they do not."""
    nodes, values = stored_nodes(store), model.results()
    names = {node["key"]: name for name, node in nodes.items()}

    def plies(node, within):
        if node in model.values:
            return 0
        if within == 0 or not nodes[node]["expanded"]:
            return math.inf
        best = names.get(nodes[node]["best_key"])
        children = [best] if values[node] > 0 else [child for child, _ in model.moves[node]]
        return 1 + max(plies(child, within - 1) for child in children)

    return plies(name, model.distances()[name])


@pytest.mark.parametrize("probe_nodes", [None, 3])
def test_roots_get_their_distances_and_lines(new_sqlite, probe_nodes, every):
    outcomes = set()
    for seed in every(4, range(20)):
        game = game_of(seed)
        with negastore.open(new_sqlite(), game) as store:
            if seed % 3 == 0:  # older best moves, which may be slow or lead back
                store.solve("n1", probe_nodes=0)
            for name in ("n4", "n0"):
                store.solve(name, shortest=True, probe_nodes=probe_nodes, proof_nodes=0, workers=2)
                outcomes.add(assert_shortest(store, game.model, name).value)
            assert_distances(store, game.model)
            assert store.solve(shortest=True, proof_nodes=0).run.batches == 0
            assert store.verify(deep=True).problems == []
    assert outcomes == {-1, 0, 1}


def test_a_small_proof_is_stored_whole_and_wins_in_time(new_db, every):
    for seed in every(3, range(20, 35 if new_db().endswith(".db") else 23)):
        game = game_of(seed)
        with negastore.open(new_db(), game) as store:
            store.solve(proof_nodes=1000)
            if distance := store.solve(shortest=True, proof_nodes=1000).distance:
                assert longest_defence(store, game.model, "n0") == distance
            assert_distances(store, game.model)
            assert store.solve(shortest=True, proof_nodes=1000).run.batches == 0
            store.solve(strategy="full")
            found = assert_distances(store, game.model)
            assert found.keys() == game.model.reachable() & game.model.distances().keys()
            assert store.verify().problems == []


@pytest.mark.usefixtures("forgetful")
def test_it_resumes_after_every_batch_with_nothing_in_memory(new_sqlite, every):
    runs = 0
    for seed in every(2, range(40, 45)):
        game, db, stopped = game_of(seed), new_sqlite(), "limit"
        while stopped != "done":
            with negastore.open(db, game) as store:
                limits = {"probe_nodes": 2, "batch_size": 6, "max_batches": 1, "workers": 1}
                stopped = store.solve(shortest=True, **limits).run.stopped
                assert_distances(store, game.model)
                assert (runs := runs + 1) < 500
        with negastore.open(db, game) as store:
            assert_shortest(store, game.model, "n0")
            assert store.verify().problems == []
    assert runs > 6


def test_off_the_line_an_older_and_slower_best_move_is_replaced(new_sqlite, tmp_path):
    ways = {"n0": "a", "a": "b c", "b": "b1", "b1": "b2", "b2": "b3", "b3": "b4", "b4": "lost",
            "c": "s1 q1", "q1": "q2", "q2": "lost", "s1": "s2", "s2": "s3", "s3": "b"}  # fmt: skip
    moves = {name: [(child, False) for child in below.split()] for name, below in ways.items()}
    model = Model(moves, {"lost": -1}, 1)
    with negastore.open(new_sqlite(), model.write(tmp_path / "graph.json")) as store:
        store.solve("s1", probe_nodes=0)
        store.solve("c", probe_nodes=0)
        assert stored_nodes(store)["c"]["best_key"] == stored_nodes(store)["s1"]["key"]
        assert store.solve(shortest=True, proof_nodes=0).distance == 7
        assert stored_nodes(store)["c"]["best_key"] == stored_nodes(store)["q1"]["key"]


def within(model, depth):
    near = {"n0"}
    for _ in range(depth):
        near |= {child for node in near for child, _ in model.moves.get(node, [])}
    return near


@pytest.mark.parametrize("shortest", [False, True])
def test_depth_solves_all_within_so_many_moves(new_sqlite, shortest, every):
    for seed in every(3, range(50, 60)):
        game, depth = game_of(seed), 1 + seed // 5 % 2
        with negastore.open(new_sqlite(), game) as store:
            store.solve(depth=depth, shortest=shortest, proof_nodes=0)
            for name in within(game.model, depth):
                found = assert_shortest(store, game.model, name) if shortest else store.query(name)
                assert (found.low, found.high, found.final) == (*game.model.bounds()[name], True)
                assert found.terminal or found.best_by == "proof"
            assert [root.position for root in store.status().roots] == ["n0"]
            assert store.solve(depth=depth, shortest=shortest, proof_nodes=0).run.batches == 0
            assert store.verify().problems == []


def test_depth_gives_each_moves_score_and_resumes(db):
    with negastore.open(db, "connect4:width=4,height=4,score=exact") as store:
        solve = partial(store.solve, "23", depth=2, batch_size=3, max_batches=1)
        assert solve().run.stopped == "limit"
        while (root := solve()).run.stopped != "done":
            assert root.run.batches == 1
        book = [root, *store.query_many([move.position for move in root.moves])]
    with negastore.open(":memory:", "connect4:width=4,height=4,score=exact") as store:
        store.solve("23", strategy="full")
        truth = store.query_many([position.position for position in book])
    assert [(m.low, m.high) for p in book for m in p.moves] == [
        (m.low, m.high) for p in truth for m in p.moves
    ]


class Endless:
    """Two first moves win in three plies and one in five. The last leads on for ever."""

    max_value, loops = 1, True

    def start(self):
        return ("start", 0)

    def moves(self, position):
        return ["slow", "key", "cook", "away"] if position[0] == "start" else ["on", "off"]

    def play(self, position, move):
        way, count = position
        if way == "start":
            return (move, 4 if move == "slow" else 2)
        return (way, 2 * count + (move == "on") if way == "away" else count - 1)

    def value(self, position):
        return -1 if position[0] != "start" and position[1] == 0 else None


def test_every_move_that_wins_in_time_is_shown_though_others_are_never_solved(
    new_sqlite, monkeypatch, caplog
):
    monkeypatch.setattr(search, "TRY_PROBES", 0)
    with negastore.open(new_sqlite(), Endless()) as store, caplog.at_level(logging.INFO):
        root = store.solve(shortest=True, depth=1)
    assert (root.distance, root.run.stopped) == (3, "done")
    assert {move.move for move in root.moves if move.distance == 3} == {"key", "cook"}
    assert not next(move for move in root.moves if move.move == "away").final
    assert "left open" in caplog.text


@pytest.mark.parametrize(
    ("game", "position"),
    [("connect4:width=5,height=4", "3322155"), ("tictactoe", "a1 b1"), ("mnk:m=4,n=3,k=3", "")],
)
def test_built_in_games_agree_with_their_full_solves(new_sqlite, game, position):
    answers = []
    for how in ({"strategy": "full"}, {"shortest": True, "depth": 1}):
        with negastore.open(new_sqlite(), game) as store:
            root = store.solve(position, **how)
            answers.append(
                [(root.value, root.distance), *((m.low, m.distance) for m in root.moves)]
            )
            assert store.verify(deep=True).problems == []
    assert answers[0] == answers[1]
    assert any(distance for _, distance in answers[0])


def test_a_deep_verify_refutes_a_distance_that_rests_on_probes(new_sqlite, tmp_path):
    moves = {"n0": [("a", False), ("b", False)], "a": [("a1", False)], "a1": [("a2", False)],
             "a2": [("a3", False)], "a3": [("lost", False)], "b": [("b1", False)],
             "b1": [("lost", False)]}  # fmt: skip
    file = Model(moves, {"lost": -1}, 1).write(tmp_path / "graph.json")
    with negastore.open(db := new_sqlite(), file) as store:
        store.solve("a", shortest=True)
        store.solve()
        ids = {row["state"]: row["id"] for row in store.sql("SELECT id, state FROM ns_node")}
    stores.execute(db, "INSERT INTO ns_distance VALUES ({n0}, {a}, 5)".format(**ids))
    assert stores.problems(db) == []
    assert "a distance that a new search refutes" in " ".join(stores.problems(db, deep=True))


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        ("number", {"shortest": True}, "--strategy full or --strategy tablebase"),
        ("tictactoe", {"shortest": True, "probe_nodes": 0}, "cannot be 0"),
        ("tictactoe", {"depth": -1}, "depth"),
        ("tictactoe", {"depth": "deep"}, "depth"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, game, options, words):
    with (
        negastore.open(tmp_path / "new.db", game, lazy=True) as store,
        pytest.raises(negastore.InputError, match=words),
    ):
        store.solve(**options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("seed", [60, 61, 62, 63])
def test_a_tablebase_further_down_is_trusted(new_sqlite, seed):
    game = game_of(seed)
    with negastore.open(new_sqlite(), game) as store:
        store.solve("n9", strategy="tablebase", workers=1)
        for name in ("n9", "n2", "n0"):
            store.solve(name, shortest=True, depth=1, probe_nodes=3, proof_nodes=0)
            assert_shortest(store, game.model, name)
        store.solve("n1", depth=2)
        assert {move.final for move in store.query("n1").moves} == {True}
        assert store.verify(deep=True).problems == []


def test_a_terminal_root_has_nothing_near_it(new_sqlite):
    with negastore.open(new_sqlite(), "tictactoe") as store:
        for shortest in (False, True):
            assert store.solve("a1 b1 a2 b2 a3", shortest=shortest, depth=2).distance == 0
