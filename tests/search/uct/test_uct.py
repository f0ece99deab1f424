import math
from collections import Counter

import numpy as np
import pytest

import negastore
from negastore.graph.cache import Cache
from negastore.rules.interface import PLAYOUT_PLIES
from negastore.rules.zobrist import splitmix
from negastore.search.uct.playouts import MIN_VISITS_TO_EXPAND
from tests.clock import Clock
from tests.reference import Model
from tests.slow import slow


class Tree:
    """Three moves a turn for thirty turns, without transpositions."""

    loops = False
    max_value = 2

    def start(self):
        return "r"

    def moves(self, position):
        return ["a", "b", "c"]

    def play(self, position, move):
        return position + move

    def value(self, position):
        return (
            (position.count("a") + 2 * position[1::2].count("b")) % 5 - 2
            if len(position) > 30
            else None
        )


def textbook_uct(playouts, exploration, result_of):
    """Running averages on a tree, as Kocsis and Szepesvári have them."""
    visits, totals, expanded = Counter(), Counter(), {"r"}
    for number in range(playouts):
        path = ["r"]
        while (node := path[-1]) in expanded:

            def score(child, node=node):
                if not visits[child]:
                    return math.inf
                bonus = exploration * math.sqrt(math.log(visits[node]) / visits[child])
                return round(-totals[child] / visits[child] + bonus, 11)

            path.append(max((node + move for move in "abc"), key=score))
        result = result_of(node, number)
        for step in reversed(path):
            visits[step] += 1
            totals[step] += result
            result = -result
        if visits[node] >= MIN_VISITS_TO_EXPAND:
            expanded.add(node)
    return {node: (visits[node], totals[node] / visits[node]) for node in +visits}


def test_statistics_match_a_textbook_uct(new_sqlite):
    with negastore.open(new_sqlite(), Tree()) as store:
        rules = store._rules

        def result_of(position, number):
            seeds = splitmix(5, np.array([number]))
            return rules.playouts(rules.parse(position)[None], seeds)[0] / 2

        # Batches of one playout make waves of one.
        store.uct(playouts=600, seed=5, exploration=0.7, batch_size=1, workers=1)
        rows = list(store.sql("SELECT state, visits, mean FROM positions WHERE visits > 0"))
        expected = textbook_uct(600, 0.7, result_of)
    assert {row["state"]: row["visits"] for row in rows} == {n: v for n, (v, _) in expected.items()}
    assert [row["mean"] for row in rows] == pytest.approx(
        [expected[row["state"]][1] for row in rows]
    )
    assert max(map(len, expected)) > 4


def statistics(store):
    nodes = store.sql("SELECT key, low, high, final, visits, mean FROM positions ORDER BY key")
    return list(nodes), list(store.sql("SELECT * FROM moves ORDER BY parent_key, move"))


@pytest.mark.parametrize("game", ["connect4:width=5,height=4", "go:width=3,height=4"])
def test_statistics_depend_on_neither_runs_workers_nor_memory(new_db, game, monkeypatch):
    Clock(monkeypatch, 0)  # or a busy machine ends a batch early
    settings = {"playouts": 3000, "seed": 3, "batch_size": 500}
    with negastore.open(new_db(), game) as store:
        root = store.uct(**settings, workers=1)
        assert root.visits == 3000 == sum({move.key: move.visits for move in root.moves}.values())
        assert (root.run.batches, store.uct(**settings).run.batches) == (6, 0)
        unbroken = statistics(store)
    broken = new_db()
    monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > 1000))
    for _ in range(3):
        with negastore.open(broken, game) as store:
            store.uct(**settings, workers=3, max_batches=2)
    with negastore.open(broken) as store:
        assert statistics(store) == unbroken
        assert store.verify().problems == []


def test_means_stay_near_zero_in_a_drawn_loop(new_sqlite, tmp_path):
    moves = {"A": [("B", False), ("one", False)], "B": [("A", False), ("one", False)]}
    file = Model(moves, {"one": 1}, root="A").write(tmp_path / "loop.json")
    with negastore.open(new_sqlite(), file) as store:
        root = store.uct(playouts=4000)
        assert (root.final, root.value, root.best_move) == (True, 0, "B")
        assert root.visits >= 1000
        assert max(abs(root.mean), abs(store.query("B").mean)) < 0.1


def test_a_very_long_game_scores_zero(new_sqlite, tmp_path):
    length = PLAYOUT_PLIES + 100
    chain = {f"n{n}": [(f"n{n + 1}", True)] for n in range(length)}
    file = Model(chain, {f"n{length}": 1}).write(tmp_path / "chain.json")
    with negastore.open(new_sqlite(), file) as store:
        assert store.uct(playouts=300).mean == 0
        assert store.uct("n200", playouts=300).mean == 1


@pytest.mark.parametrize("seed", [0, slow(1), slow(2)])
def test_connect_four_opens_in_the_centre(new_sqlite, seed):
    with negastore.open(new_sqlite(), "connect4") as store:
        root = store.uct(playouts=200_000, seed=seed)
    assert (root.best_move, root.best_by, root.visits) == ("4", "uct", 200_000)


@pytest.mark.parametrize("seed", range(3))
def test_a_corner_is_answered_with_the_centre_and_the_proof_ends_the_run(new_sqlite, seed):
    with negastore.open(new_sqlite(), "tictactoe") as store:
        root = store.uct("a1", playouts=200_000, seed=seed)
        assert (root.best_move, root.best_by, root.value) == ("b2", "proof", 0)
        assert root.visits < 200_000
        assert store.solve("a1").run.expanded == 0


def test_moves_proven_worse_get_no_playouts(new_sqlite):
    with negastore.open(new_sqlite(), "connect4") as store:
        losing = [f"41414{column}" for column in "123567"]
        assert {position.value for position in store.solve_many(losing)} == {1}
        root = store.uct("41414", playouts=500)
    assert {move.move: move.visits for move in root.moves if move.visits} == {"4": 500}


def test_a_root_that_a_probe_settled_gets_its_proven_move(new_sqlite):
    with negastore.open(new_sqlite(), "connect4:width=6,height=5") as store:
        store.solve_many(["", "33", "1616"])
        settled = "SELECT state FROM positions WHERE final AND NOT expanded AND NOT terminal"
        rows = list(store.sql(settled))
        assert rows
        for row in rows[:5]:
            root = store.uct(row["state"], playouts=200)
            assert (root.best_by, root.visits) == ("proof", 0)
            assert next(m.low for m in root.moves if m.move == root.best_move) == root.value
        assert root.final


def test_a_proven_draw_stands_except_where_uct_was_asked(new_sqlite, tmp_path):
    long = {f"x{n}": [(f"x{n + 1}", True)] for n in range(200)}
    moves = {"A": [("B", False)], "B": [("draw", False), ("x0", True)], **long}
    file = Model(moves, {"draw": 0, "x200": 1}, 1, "A").write(tmp_path / "graph.json")
    with negastore.open(new_sqlite(), file) as store:
        store.uct(playouts=100)
        assert (store.query("B").best_move, store.query("B").best_by) == ("draw", "proof")
        asked = store.uct("B", playouts=100)
        assert (asked.low, asked.best_move, asked.best_by) == (0, "x0", "uct")
