"""Tablebases of random graphs beside the naive reference, and of small games beside `full`."""

import math
from collections import Counter

import numpy as np
import pytest

import negastore
from benchmarks.own_games import GAMES
from negastore.tablebase.build import retrograde
from tests.faults import stores
from tests.reference import random_model, view
from tests.search.models import Kernels, Plain
from tests.slow import diagonal, slow
from tests.tablebase.spilling import Tiered, TieredKernels
from tests.tablebase.test_runs import DOBUTSU


def plies_from(model, root, held=()):
    plies, todo = {root: 0}, [root]
    for node in todo:
        for child, _ in model.moves[node]:
            if child in model.moves and child not in plies and child not in held:
                plies[child] = plies[node] + 1
                todo.append(child)
    return plies


def assert_answers(store, model, names):
    truth, values, distances = model.bounds(), model.results(), model.distances()
    names = [name for name in names if name in model.moves]
    answers = dict(zip(names, store.query_many(names), strict=True))
    chosen = {}
    for name, answer in answers.items():
        facts = answer.low, answer.high, answer.distance, answer.value, answer.final, answer.stored
        assert facts == (*truth[name], distances.get(name), values[name], True, True), name
        [best] = [move for move in answer.moves if move.move == answer.best_move]
        chosen[name] = best.position
        assert max(best.low, min(0, best.high)) == answer.value, name
        assert best.low == answer.low or answer.low < 0, name
        assert best.distance == answer.distance or answer.value == 0, name
        for move in answer.moves:
            same = (move.position, True) in model.moves[name]
            assert (move.low, move.high, move.final) == (*view(truth[move.position], same), True)
    for name, answer in answers.items():
        if answer.low > 0:
            assert model.worst_outcomes(name, chosen.get) == (answer.low, False)


def assert_census(store, model, root, plies):
    truth, distances = model.bounds(), model.distances()
    wanted = Counter((ply, *truth[name], distances.get(name)) for name, ply in plies.items())
    key, found = store.query(root).key, Counter()
    for row in store.sql("SELECT * FROM census"):
        if row["root_key"] % 2**64 == key:
            low = -math.inf if row["low"] is None else row["low"]
            kind = (
                row["ply"],
                low,
                math.inf if row["high"] is None else row["high"],
                row["distance"],
            )
            found[kind] += row["positions"]
            assert (plies[row["state"]], *truth[row["state"]], distances.get(row["state"])) == kind
    assert found == wanted


def assert_tablebase(store, model):
    assert_answers(store, model, model.reachable())
    assert_census(store, model, "n0", plies_from(model, "n0"))
    assert store.verify().problems == []


@pytest.mark.parametrize(
    ("kind", "loops"), diagonal([Plain, Kernels, TieredKernels, Tiered], [True, False])
)
@pytest.mark.usefixtures("spilling", "trusting")
def test_random_graphs(new_sqlite, kind, loops, every, monkeypatch):
    for seed in every(14, range(40)):
        monkeypatch.setattr(retrograde, "MOST_SHORT_LABEL", [2, 5, 99][seed % 3])
        with negastore.open(new_sqlite(), game := kind(seed, loops)) as store:
            batch_size = [None, 5][seed % 5 == 0]
            store.solve(strategy="tablebase", workers=1 + seed // 3 % 2, batch_size=batch_size)
            assert_tablebase(store, game.model)


@pytest.mark.parametrize("kind", [Tiered, TieredKernels])
@pytest.mark.usefixtures("spilling", "trusting")
def test_tiers_stop_at_an_earlier_tablebase(new_sqlite, kind, every):
    for seed in every(7, range(16)):
        model = (game := kind(seed, seed % 3 > 0)).model
        root = sorted(model.reachable() & model.moves.keys(), key=lambda n: int(n[1:]))[-3:][0]
        with negastore.open(new_sqlite(), game) as store:
            store.solve_many([root, "n0"], strategy="tablebase")
            assert_answers(store, model, model.reachable())
            assert sum(t.positions for t in store.status().tablebases) == len(
                plies_from(model, "n0")
            )
            assert store.verify().problems == []


@pytest.mark.usefixtures("spilling")
def test_a_second_tablebase_stops_at_the_first(new_db, tmp_path, every):
    borrowing = 0
    for seed in every(3, range(12)):
        model = random_model(seed, 30)
        first = plies_from(model, "n18")
        with negastore.open(new_db(), model.write(tmp_path / f"{seed}.json")) as store:
            store.solve_many(["n18", "n0"], strategy="tablebase")
            assert_answers(store, model, model.reachable() | set(first))
            second = {} if "n0" in first else plies_from(model, "n0", first)
            counts = [(t.position, t.positions) for t in store.status().tablebases]
            assert counts == [("n18", len(first)), ("n0", len(second))][: 1 + bool(second)]
            assert_census(store, model, "n0", second)
            assert store.verify().problems == []
            borrowing += 0 < len(second) < len(plies_from(model, "n0"))
    assert borrowing


SEARCHES = {
    "proof": lambda store, **limits: store.solve(probe_nodes=3, **limits),
    "numbers": lambda store, **limits: store.solve(probe_nodes=0, **limits),
    "probes": lambda store, **limits: store.solve(**limits),
    "full": lambda store, **limits: store.solve(strategy="full", **limits),
    "uct": lambda store, **limits: store.uct(playouts=300, **limits),
}


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("loops", [True, False])
def test_other_searches_before_and_after(new_sqlite, name, loops, every):
    for seed in every(3, range(8)):
        game = Plain(seed, loops)
        model, truth, distances = game.model, game.model.bounds(), game.model.distances()
        root = sorted(model.reachable() & model.moves.keys())[-1]
        held = model.reachable(root) & model.moves.keys()
        with negastore.open(new_sqlite(), game) as store:
            if seed % 2:
                SEARCHES[name](store, batch_size=4, max_batches=1 + seed % 5, workers=1)
            store.solve(root, strategy="tablebase", workers=1)
            assert store.verify().problems == []
            answer = SEARCHES[name](store, workers=1)
            assert (answer.low, answer.high) == truth["n0"] or name == "uct"
            assert_answers(store, model, held)
            rows = {row["state"]: row for row in store.sql("SELECT * FROM positions")}
            known = {row["key"]: row["distance"] for row in store.sql("SELECT * FROM distances")}
            assert root in rows
            for node in held & rows.keys():
                assert rows[node]["final"], (seed, node)
                assert known.get(rows[node]["key"]) == distances.get(node), (seed, node)
            assert store.verify(deep=True).problems == []
            if answer.low > 0 and name != "uct":
                line = store.line()
                assert line.end == "terminal"


class Stones:
    """Positions of any size, some of them words wide, which mirror each other."""

    loops = False

    def start(self):
        return (6,)

    def moves(self, piles):
        return [(at, part) for at, pile in enumerate(piles) for part in range(1, pile)]

    def play(self, piles, move):
        at, part = move
        return (*piles[:at], part, piles[at] - part, *piles[at + 1 :])

    def same_player(self, piles, move, child):
        return 2 * move[1] == piles[move[0]]

    def value(self, piles):
        return piles.count(1) - piles[0] if max(piles) < 3 else None

    def symmetries(self, piles):
        return [piles[::-1]] if piles[0] == piles[-1] else []


@negastore.compiled
class Chase:
    """The last word of its rows is 0 until a jump has burnt a cell."""

    max_value = 1

    def __init__(self, burns: bool):
        self.burns = burns

    def start(self):
        return 0, 3, 0

    def moves(self, position):
        me, _, holes = position
        return [step for step in (1, -1, 3) if not holes >> (me + step) % 7 & 1]

    def play(self, position, step):
        me, you, holes = position
        return you, (me + step) % 7, holes | (1 << me if self.burns and step == 3 else 0)

    def value(self, position):
        return -1 if position[0] == position[1] or not self.moves(position) else None

    def tier(self, position):
        return position[2].bit_count()


@pytest.mark.parametrize(
    ("game", "start"),
    [
        ("tictactoe", None),
        ("connect4:width=4,height=3,score=exact", None),
        ("go:width=3,height=2", None),
        ("openspiel:game=tic_tac_toe", None),
        slow(f"{GAMES}/quixo.py:Quixo", None),
        (Stones(), "(11,)"),
        (Chase(burns=True), None),
        (Chase(burns=False), None),
    ],
)
def test_a_tablebase_agrees_with_a_full_solve(new_sqlite, game, start):
    with negastore.open(new_sqlite(), game) as full, negastore.open(new_sqlite(), game) as packed:
        full.solve(start, strategy="full")
        packed.solve(start, strategy="tablebase")
        texts = [row["state"] for row in full.sql("SELECT state FROM positions WHERE NOT terminal")]
        assert [t.positions for t in packed.status().tablebases] == [len(texts)]
        sample = [texts[n] for n in np.random.default_rng(0).permutation(len(texts))[:150]]

        def facts(store):
            return [
                (p.low, p.high, p.distance, [(m.move, m.low, m.high, m.distance) for m in p.moves])
                for p in store.query_many(sample)
            ]

        assert facts(packed) == facts(full)
        assert packed.verify().problems == []


@pytest.mark.parametrize(
    "game",
    ["mnk:m=3,n=3,k=3", "mnk:m=1,n=4,k=3", "connect4:width=3,height=4", "go:width=3,height=2",
     "go:width=2,height=2"],
)  # fmt: skip
def test_the_unfolded_census_is_that_without_symmetry(new_sqlite, game):
    def census(game, column):
        with negastore.open(new_sqlite(), game) as store:
            store.solve(strategy="tablebase")
            kinds = "ply, low, high, distance"
            query = (
                f"SELECT {kinds}, sum({column}) AS n FROM census GROUP BY {kinds} ORDER BY {kinds}"
            )
            return [*store.sql(query)]

    whole = census(f"{game},symmetry=off", "positions")
    assert census(game, "unfolded") == census(f"{game},symmetry=off", "unfolded") == whole
    assert census(game, "positions") != whole


def test_the_counts_of_dobutsu_without_drops(db):
    with negastore.open(db, f"{DOBUTSU}:Dobutsu:drops=off") as store:
        assert store.solve(strategy="tablebase").value == 0
        assert store.verify().problems == []
    [rows] = stores.execute(
        db,
        "SELECT low, high, sum(positions), max(distance) FROM census GROUP BY 1, 2 ORDER BY 1, 2",
    )
    assert [row[:3] for row in rows] == [(-1, -1, 144_500), (-1, 1, 39_489), (1, 1, 203_726)]
    assert max(row[3] or 0 for row in rows) == 37
    assert stores.execute(db, "SELECT DISTINCT unfolded FROM census") == [[(None,)]]


def test_a_game_thousands_of_plies_deep(new_sqlite):
    class Pile:
        max_value = 1

        def start(self):
            return 3001

        def moves(self, pile):
            return [1, 2][:pile]

        def play(self, pile, take):
            return pile - take

        def value(self, pile):
            return None if pile else -1

    with negastore.open(new_sqlite(), Pile()) as store:
        root = store.solve(strategy="tablebase")
        assert (root.value, root.distance, root.best_move) == (1, 2001, "1")
        assert store.verify().problems == []
