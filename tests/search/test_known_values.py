"""Values from the literature, and small graphs worked out from the definition."""

import math

import pytest

import negastore
from tests.reference import Model
from tests.shared import DATA, needs_data
from tests.slow import slow

INF = math.inf

GRAPHS = [
    ({"R": ["A", "B"], "A": [1, 2], "B": [3]}, {"R": (3, 3), "A": (-1, -1), "B": (-3, -3)}),
    ({"A": [-1, "B"], "B": [-2, "A"]}, {"A": (1, 1), "B": (2, 2)}),
    ({"A": [1, "B"], "B": [2, "A"]}, {"A": (-1, 2), "B": (-2, 1)}),
    ({"A": [2, "A"]}, {"A": (-2, 2)}),
    ({"A": ["B"], "B": ["A"]}, {"A": (-INF, INF), "B": (-INF, INF)}),
]


@pytest.mark.parametrize("strategy", ["proof", "full"])
@pytest.mark.parametrize(("moves", "bounds"), GRAPHS)
def test_small_graphs(db, tmp_path, strategy, moves, bounds):
    edges = {node: [(str(child), False) for child in children] for node, children in moves.items()}
    values = {str(c): c for children in moves.values() for c in children if isinstance(c, int)}
    file = Model(edges, values, root=next(iter(moves))).write(tmp_path / "graph.json")
    with negastore.open(db, file) as store:
        answers = store.solve_many(list(bounds), strategy=strategy)
    assert {a.position: (a.low, a.high) for a in answers if a.final} == bounds


def test_the_infinite_number_game_ends_final(db):
    with negastore.open(db, "number") as store:
        start, fifteen = store.solve(), store.solve("15")
    assert (start.low, start.high, start.final, start.value) == (3, 5, True, 3)
    assert (start.best_move, start.best_by) == ("17", "proof")
    assert (fifteen.low, fifteen.high) == (5, 5)


@pytest.mark.parametrize(
    ("game", "nodes"),
    [
        ("tictactoe", 765),
        ("tictactoe:symmetry=off", 5478),
        ("connect4:width=4,height=4,symmetry=off", 161_029),
        pytest.param("connect4:width=4,height=5,symmetry=off", 1_706_255, marks=pytest.mark.slow),
        pytest.param("connect4:width=5,height=4,symmetry=off", 3_945_711, marks=pytest.mark.slow),
    ],
)
def test_full_solves_count_the_positions_of_drawn_games(db, game, nodes):
    with negastore.open(db, game) as store:
        assert store.solve(strategy="full").value == 0
        counts = "SELECT count(*) AS n, count(value) AS final FROM positions"
        assert list(store.sql(counts)) == [{"n": nodes, "final": nodes}]


def connect4(width, height, value, *marks):
    return pytest.param(f"connect4:width={width},height={height}", value, marks=marks)


@pytest.mark.parametrize(
    ("game", "value"),
    [
        ("mnk:m=4,n=3,k=3", 1),
        ("mnk:m=4,n=4,k=3", 1),
        ("mnk:m=4,n=4,k=4", 0),
        ("mnk:m=5,n=5,k=4", 0),
        *(connect4(width, height, 0) for width, height in [(4, 4), (5, 4), (7, 4), (5, 5), (6, 5)]),
        connect4(6, 4, -1),
        connect4(6, 6, -1),
        connect4(8, 4, -1),
        connect4(7, 5, 0, pytest.mark.slow),
        connect4(8, 5, 1, pytest.mark.slow),
    ],
)
def test_proofs_with_probes(new_sqlite, game, value):
    with negastore.open(new_sqlite(), game) as store:
        root = store.solve()
        assert (root.value, root.run.stopped) == (value, "done")
        assert next(move for move in root.moves if move.move == root.best_move).low == value
        assert store.verify().problems == []
        assert store.solve().run.batches == 0


@pytest.mark.parametrize(
    ("probe_nodes", "workers"), [(0, 1), (1, 3), (300, 3), slow(0, 3), slow(1, 1), slow(300, 1)]
)
def test_the_probe_budget_does_not_change_the_answer(new_sqlite, probe_nodes, workers):
    game = "connect4:width=4,height=4,score=exact"
    positions = ["", "22", "1122", "11112", "123412"]
    with negastore.open(new_sqlite(), game) as store:
        store.solve(strategy="full")
        expected = [position.value for position in store.query_many(positions)]
    with negastore.open(new_sqlite(), game) as store:
        answers = store.solve_many(positions, probe_nodes=probe_nodes, workers=workers)
        assert [answer.value for answer in answers] == expected
        assert bool(list(store.sql("SELECT * FROM evidence"))) == (probe_nodes > 0)
        assert store.verify(deep=True).problems == []


def test_exact_scores_and_their_lines(db):
    with negastore.open(db, "connect4:score=exact") as store:
        for position, score in [("4455", 18), ("44455554221", -15), ("444444", 1)]:
            assert store.solve(position).value == score
            line = store.line(position)
            stones_before_the_win = len(position) + len(line.moves) - 1
            assert (line.end, (43 - stones_before_the_win) // 2) == ("terminal", abs(score))


def test_a_lost_position_resists(new_sqlite):
    for strategy in ("proof", "full"):
        with negastore.open(new_sqlite(), "tictactoe") as store:
            lost = store.solve("b2 b1 a1", strategy=strategy)
            assert (lost.value, lost.best_move) == (-1, "c3")


def test_a_probed_node_can_become_a_root(new_sqlite):
    with negastore.open(new_sqlite(), "connect4:width=4,height=4,score=exact") as store:
        root = store.solve()
        child = next(move for move in root.moves if move.move == root.best_move)
        for position, probe_nodes in [(child.position, 0), ("33", None)]:
            answer = store.solve(position, probe_nodes=probe_nodes)
            assert next(m for m in answer.moves if m.move == answer.best_move).low == answer.value
        assert store.verify(deep=True).problems == []


@needs_data
def test_pons_benchmark_positions(new_sqlite, every):
    files = [DATA / "connect4" / name for name in ("Test_L3_R1", "Test_L2_R1", "Test_L2_R2")]
    scores = [line.split() for file in files for line in file.read_text().splitlines()]
    assert len(scores) == 3000
    scores = list(every(20, scores))
    with negastore.open(new_sqlite(), "connect4:score=exact") as store:
        answers = store.solve_many([position for position, _ in scores])
        assert [[answer.position, str(answer.value)] for answer in answers] == scores
        assert store.verify().problems == []
