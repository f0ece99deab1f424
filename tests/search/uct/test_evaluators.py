"""UCT with a user's evaluator, against a textbook's PUCT and against itself."""

import csv
import math
import signal
import time
import zlib
from collections import Counter
from functools import partial

import numpy as np
import pytest

import negastore
from negastore.graph.cache import Cache
from tests import commands
from tests.clock import Clock
from tests.faults import stores
from tests.faults.victim import Victim
from tests.reference import Model, random_model


def noise(*words):
    return zlib.crc32(" ".join(words).encode()) / 2**32


def values_only(leaves):
    return [2 * noise(position) - 1 for position in leaves.positions]


def with_priors(leaves):
    pairs = zip(leaves.positions, leaves.moves, strict=True)
    return values_only(leaves), [[noise(p, move) ** 2 for move in moves] for p, moves in pairs]


class Tree:
    """No transpositions and no end in sight. After `c` the same player moves again."""

    loops = False
    max_value = 1

    def start(self):
        return "r"

    def moves(self, position):
        return ["c", "a", "b"]

    def play(self, position, move):
        return position + move

    def same_player(self, position, move, child):
        return move == "c"

    def value(self, position):
        return 0 if len(position) > 200 else None


def textbook(playouts, exploration, priors):
    """Running averages on a tree. With priors an untried move has its parent's mean."""
    visits, totals = Counter(), Counter()

    def score(node, move):
        tries, sign = visits[node + move], 1 if move == "c" else -1
        mean = sign * totals[node + move] / tries if tries else totals[node] / visits[node]
        if priors:
            prior = noise(node, move) ** 2 / sum(noise(node, other) ** 2 for other in "abc")
            return mean + exploration * prior * math.sqrt(visits[node]) / (1 + tries)
        return mean + exploration * math.sqrt(math.log(visits[node]) / tries) if tries else math.inf

    for _ in range(playouts):
        node = "r"
        while visits[node]:
            node += max("abc", key=partial(score, node))
        result = 2 * noise(node) - 1
        while node:
            visits[node] += 1
            totals[node] += result
            node, result = node[:-1], result if node[-1] == "c" else -result
    return {node: (count, totals[node] / count) for node, count in (+visits).items()}


@pytest.mark.parametrize(
    ("evaluator", "given", "meant"),
    [(with_priors, None, 1.25), (with_priors, 8**0.5, 8**0.5), (values_only, None, 8**0.5)],
)
def test_statistics_match_a_textbook(evaluator, given, meant):
    settings = {} if given is None else {"exploration": given}
    with negastore.open(":memory:", Tree()) as store:
        root = store.uct(playouts=150, evaluator=evaluator, batch_size=1, workers=1, **settings)
        rows = list(store.sql("SELECT state, visits, mean FROM positions WHERE expanded"))
    expected = textbook(150, meant, evaluator is with_priors)
    assert {row["state"]: row["visits"] for row in rows} == {n: v for n, (v, _) in expected.items()}
    assert [r["mean"] for r in rows] == pytest.approx([expected[r["state"]][1] for r in rows])
    merit = "visits" if evaluator is with_priors else "mean"
    assert root.best_move == max(root.moves, key=lambda move: getattr(move, merit)).move
    assert {move.prior is None for move in root.moves} == {evaluator is values_only}


def test_the_answer_is_the_most_visited_move_that_is_not_proven_worse(tmp_path):
    moves = {f"{name}{n}": [(f"{name}{n + 1}", True)] for name in "ab" for n in range(99)}
    model = Model(moves | {"r": [("a0", False), ("b0", False)]}, {"a99": 1, "b99": 0}, 1, "r")

    def keen_on_a(leaves):
        priors = [20 if name[0] == "a" else 1 for names in leaves.moves for name in names]
        return [0.05 * (text[0] == "a") for text in leaves.positions], np.array(priors)

    with negastore.open(":memory:", model.write(tmp_path / "graph.json")) as store:
        a, b = (root := store.uct(playouts=60, evaluator=keen_on_a)).moves
        assert (root.best_move, a.mean < b.mean, a.prior) == ("a0", True, pytest.approx(20 / 21))
        store.solve("a0")
        assert (store.query().best_move, store.query().best_by) == ("b0", "uct")


@pytest.mark.parametrize(
    ("game", "position"),
    [("connect4", "1"), ("connect4", "7"), ("connect4", "44"), ("mnk:m=4,n=4,k=4", "a2 c4"),
     ("mnk:m=4,n=4,k=4", "d3 b1"), ("mnk:m=4,n=4,k=4", "b2"), ("go:width=4,height=4", "D2"),
     ("go:width=4,height=4", "B4")],
)  # fmt: skip
def test_priors_follow_their_moves_into_the_askers_orientation(game, position):
    with negastore.open(":memory:", game) as store:

        def weight(move):
            """The same for moves that mirror each other."""
            return 1 + move.key % 97

        def by_child(leaves):
            priors = []
            for text, names, board in zip(
                leaves.positions, leaves.moves, leaves.objects, strict=True
            ):
                moves = {move.move: move for move in store.query(text).moves}
                assert (names, board.tolist()) == (list(moves), store.parse(text).tolist())
                priors.append(np.array([weight(moves[name]) for name in names], "f4"))
            return np.zeros((len(leaves), 1)), priors

        root = store.uct(position, playouts=6, evaluator=by_child)
        total, twins = sum(map(weight, root.moves)), Counter(move.key for move in root.moves)
        assert [move.prior for move in root.moves] == pytest.approx(
            [weight(move) * twins[move.key] / total for move in root.moves]
        )
        sums = store.sql("SELECT sum(prior) AS total FROM priors GROUP BY parent_key")
        assert [row["total"] for row in sums] == pytest.approx([1] * 6)
        stored = store.get(root.key)
        assert sorted(m.prior for m in stored.moves) == sorted(m.prior for m in root.moves)


@pytest.mark.parametrize(
    "game",
    [
        "number", "go:width=3,height=3", "chess", "openspiel:game=mancala",
        "tests/released/games/corner.sgf", "tests/released/games/pieces.py:Mixed",
        "benchmarks/games/kalah.py:Kalah",
    ],
)  # fmt: skip
def test_every_kind_of_game(game):
    if module := {"chess": "chess", "openspiel": "pyspiel"}.get(game.partition(":")[0]):
        pytest.importorskip(module)
    seen = []

    def evaluate(leaves):
        assert len(leaves.objects) == len(leaves)
        seen.append(leaves.positions)
        return with_priors(leaves)

    with negastore.open(":memory:", game) as store:
        root = store.uct(playouts=120, evaluator=evaluate)
        assert root.visits == 120 or root.final
        first, common, again, *waves = seen
        assert common == again
        assert 1 <= len(set(common)) == len(common) <= 16
        assert not any(position.terminal for position in store.query_many(common))
        asked = store.query_many(leaves := [text for wave in (first, *waves) for text in wave])
        assert len({position.key for position in asked}) == len(leaves) > 0
        assert all(position.visits and not position.terminal for position in asked)
        assert store.verify().problems == []


def test_bounds_stay_true_on_random_graphs(tmp_path):
    for seed in range(25):
        model = random_model(seed)
        with negastore.open(":memory:", model.write(tmp_path / "graph.json")) as store:
            root = store.uct(playouts=1100, evaluator=(with_priors, values_only)[seed % 2])
            low, high = model.bounds()["n0"]
            assert root.low <= low <= high <= root.high
            assert not root.final or (root.low, root.high) == (low, high)
            assert store.verify().problems == []


def contents(db):
    return stores.contents(db), stores.execute(db, "SELECT * FROM priors ORDER BY 1, 2")


@pytest.mark.parametrize(
    ("new_db", "game"),
    [("postgres", "connect4:width=5,height=5"), ("sqlite", "go:width=3,height=4")],
    indirect=["new_db"],
)
def test_statistics_depend_on_neither_runs_workers_nor_memory(new_db, game, monkeypatch):
    Clock(monkeypatch, 0)  # or a busy machine ends a batch early
    settings = {"playouts": 1500, "batch_size": 250, "evaluator": with_priors}
    with negastore.open(unbroken := new_db(), game) as store:
        assert store.uct(**settings, workers=1).visits == 1500
    broken = new_db()
    monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > 1500))
    for _ in range(3):
        with negastore.open(broken, game) as store:
            store.uct(**settings, workers=2, max_batches=2)
    assert contents(broken) == contents(unbroken)
    assert stores.problems(broken) == []


EVALUATOR = """
import time, zlib
def evaluate(leaves):
    time.sleep(0.01)
    noise = [zlib.crc32(board.tobytes()) / 2**32 for board in leaves.objects]
    return noise, [[(n * int(m) * 7) % 1 for m in ms] for n, ms in zip(noise, leaves.moves)]
"""


def test_a_search_that_is_killed_or_stopped_resumes_exactly(new_sqlite, tmp_path):
    (file := tmp_path / "net.py").write_text(EVALUATOR)
    with negastore.open(unbroken := new_sqlite(), "connect4") as store:
        store.uct(playouts=3000, evaluator=f"{file}:evaluate", batch_size=100)
    negastore.open(db := new_sqlite(), "connect4").close()
    command = "uct", db, "--playouts", 3000, "--evaluator", f"{file}:evaluate", "--batch-size", 100
    for batches, number in ((2, signal.SIGKILL), (5, signal.SIGINT), (8, signal.SIGKILL)):
        with Victim(tmp_path, *command) as victim:
            while len(stores.execute(db, "SELECT 1 FROM batches")[0]) < batches:
                assert victim.process.is_alive(), victim.errors.read_text()
                time.sleep(0.003)
            victim.send(number)
            assert victim.wait() != 0
    assert "prior" in commands.run(*command).stdout
    assert contents(db) == contents(unbroken)


def ones(leaves):
    return [[1] * len(moves) for moves in leaves.moves]


def zeros(leaves):
    return np.zeros(len(leaves))


FAULTS = {
    "ZeroDivisionError": lambda leaves: 1 / 0,
    "value nan for position": lambda leaves: (zeros(leaves) * np.nan, ones(leaves)),
    "value -1.5 for position": lambda leaves: (zeros(leaves) - 1.5, ones(leaves)),
    "value inf for position": lambda leaves: (zeros(leaves) + np.inf, ones(leaves)),
    "a value for each leaf": lambda leaves: (np.zeros(len(leaves) + 1), ones(leaves)),
    r"the shape \(\)": lambda leaves: 0.5,
    "must be numbers, not None": lambda leaves: None,
    "values must be numbers": lambda leaves: (["0.5"] * len(leaves), ones(leaves)),
    "for each of the": lambda leaves: (zeros(leaves), np.ones(7 * len(leaves) + 1)),
    "and got 8 priors": lambda leaves: (zeros(leaves), np.ones((len(leaves), 8))),
    "laid out as moves": lambda ls: (zeros(ls), [dict.fromkeys(ms, 1) for ms in ls.moves]),
    r"priors \[-1.0": lambda ls: (zeros(ls), [[-1, *row[1:]] for row in ones(ls)]),
    r"priors \[nan": lambda ls: (zeros(ls), [[np.nan, *row[1:]] for row in ones(ls)]),
    r"priors \[0.0": lambda ls: (zeros(ls), [np.zeros(len(ms)) for ms in ls.moves]),
    "at every call, or at none": zeros,
}


def test_a_faulty_wave_is_explained_and_only_that_wave_is_lost(new_sqlite):
    fault, scored = None, []

    def evaluate(leaves):
        if fault and len(scored) == 1:  # the first call of a run is about the samples
            return fault(leaves)
        scored.append(len(leaves))
        return with_priors(leaves)

    with negastore.open(unbroken := new_sqlite(), "connect4") as store:
        store.uct(playouts=64, evaluator=evaluate)
        store.uct(playouts=200, evaluator=evaluate)
    with negastore.open(db := new_sqlite(), "connect4") as store:
        store.uct(playouts=64, evaluator=evaluate)
        before = contents(db)
        for message, fault in FAULTS.items():  # noqa: B007
            scored.clear()
            with pytest.raises(negastore.GameError, match=message):
                store.uct(playouts=200, evaluator=evaluate)
            assert contents(db) == before
        scored[:] = [0, 0]

        def watch(progress):
            scored[:] = [0] * (1 if progress.playouts > 20 else 2)

        fault = FAULTS["ZeroDivisionError"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("negastore.search.budget.PROGRESS_SECONDS", 0)
            with pytest.raises(negastore.GameError, match=r"test_evaluators\.py"):
                store.uct(playouts=200, evaluator=evaluate, progress=watch)
        assert store.query().visits > 84
        fault = None
        store.uct(playouts=200, evaluator=evaluate)
    assert contents(db) == contents(unbroken)


class Learner:
    def __init__(self, bias=0.0, jitter=0.0, seed=0):
        self.bias, self.jitter, self._chance = bias, jitter, np.random.default_rng(seed)

    def __call__(self, leaves):
        return self.bias + self.jitter * self._chance.random(len(leaves))


def test_two_evaluators_are_never_mixed_unawares(db):
    learner = Learner()
    with negastore.open(db, "connect4:width=5,height=4") as store:
        store.uct(playouts=50)
        refused = partial(pytest.raises, negastore.InputError)
        with refused(match=r"from random playouts, not from .*test_evaluators.py:with_priors"):
            store.uct(playouts=50, evaluator=with_priors)
        store.uct("33221", playouts=400, evaluator=with_priors, restart=True)
        assert store.query().visits == 0
        bounds = "SELECT key, low, high FROM positions WHERE low = high AND NOT terminal ORDER BY 1"
        proven = list(store.sql(bounds))
        for other in (None, values_only):
            with refused(match="with_priors, not from.*--restart"):
                store.uct(playouts=9, evaluator=other)
        with pytest.raises(negastore.GameError):
            store.uct(playouts=9, evaluator=lambda _: None, restart=True)
        assert store.query("33221").visits > 0

        store.uct(playouts=0, restart=True)
        assert list(store.sql(bounds)) == proven != []
        left = "SELECT 1 FROM positions WHERE visits > 0 UNION SELECT 1 FROM priors"
        assert list(store.sql(f"{left} UNION SELECT 1 FROM moves WHERE visits > 0")) == []
        store.uct(playouts=20, evaluator=learner)
        assert store.uct(playouts=30, evaluator=Learner()).visits == 30
        learner.bias = 0.1
        with refused(match="Learner, which gave other answers"):
            store.uct(playouts=40, evaluator=learner)
        learner.jitter = 0.5
        with refused(match="Learner, which gave other answers"):
            store.uct(playouts=40, evaluator=learner)
        store.uct(playouts=20, evaluator=learner, restart=True)
        assert store.uct(playouts=40, evaluator=learner).visits == 40
        learner.bias = -0.5
        with refused(match="Learner, which gave other answers"):
            store.uct(playouts=50, evaluator=learner)
        assert store.verify().problems == []


@pytest.mark.parametrize(
    ("evaluator", "message"),
    [("net", "FILE.py:NAME"), ("net.py", "FILE.py:NAME"), ("none.py:f", "Cannot read none.py"),
     ("net.py:other", "no evaluator 'other'"), ("net.py:time", "can be called"), (5, "not 5"),
     (Learner, "Learner is a class. Give an instance")],
)  # fmt: skip
def test_a_bad_evaluator_leaves_nothing_behind(tmp_path, monkeypatch, evaluator, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text(EVALUATOR)
    with (
        negastore.open("new.db", "connect4", lazy=True) as store,
        pytest.raises(negastore.InputError, match=message),
    ):
        store.uct(playouts=5, evaluator=evaluator)
    assert not (tmp_path / "new.db").exists()


def test_priors_are_checked_copied_and_rekeyed(new_sqlite):
    with negastore.open(db := new_sqlite(), "mnk:m=4,n=4,k=4") as store:
        before = store.uct("a2", playouts=60, evaluator=with_priors)
    negastore.copy(db, rekeyed := new_sqlite(), zobrist_seed=5)
    with negastore.open(rekeyed) as store:
        after = store.query("a2")
        assert [m.prior for m in after.moves] == [m.prior for m in before.moves]
        assert store.verify().problems == []
    stores.execute(db, "UPDATE ns_prior SET prior = prior * 2 WHERE parent = 1")
    assert "priors that do not add up" in stores.problems(db)[0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_export_of_visits_has_each_edge_of_each_visited_node(db, tmp_path, suffix):
    file = tmp_path / f"visits.{suffix}"
    with negastore.open(db, "benchmarks/games/kalah.py:Kalah") as store:
        store.uct(playouts=40, evaluator=with_priors)
        count = store.export(file, of="visits")
        visited = store.sql("SELECT key FROM positions WHERE visits > 0")
        expected = [
            (position.position, move.move, move.visits, move.prior, move.mean)
            for position in store.get_many([row["key"] for row in visited])
            for move in position.moves
        ]
        with pytest.raises(negastore.InputError, match="positions"):
            store.export(file, of="edges")
        with pytest.raises(negastore.InputError, match="dot"):
            store.export(tmp_path / "visits.dot", of="visits")
    if suffix == "csv":
        header, *lines = csv.reader(file.read_text().splitlines())
        rows = [(p, m, int(v), float(q), float(x) if x else None) for p, m, v, q, x in lines]
    else:
        table = pytest.importorskip("pyarrow.parquet").read_table(file)
        header, rows = table.column_names, [tuple(row.values()) for row in table.to_pylist()]
    assert header == ["position", "move", "visits", "prior", "mean"]
    assert (sorted(rows), count) == (sorted(expected), len(expected))
