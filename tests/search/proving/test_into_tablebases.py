"""Probes that end at a store's tablebases."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import negastore
from negastore.games.chess import kernels, tiers
from negastore.rules.registry import load
from negastore.search.probes.compiled.tablebase_cache import TablebaseCache
from negastore.search.proving import into_tablebases, search
from negastore.tablebase import blocks
from tests.search.models import Kernels
from tests.search.proving.test_with_probes import assert_sound


@negastore.compiled
class Piles:
    """Subtraction from two piles. It does not say that it has no loops."""

    max_value = 1

    def start(self):
        return 9, 70

    def moves(self, position):
        return [(pile, take) for pile in (0, 1) for take in (1, 3, 4) if take <= position[pile]]

    def play(self, position, move):
        first, second = position
        return first - move[1] * (move[0] == 0), second - move[1] * move[0]

    def value(self, position):
        return None if position[0] + position[1] else -1

    def symmetries(self, position):
        return [(position[1], position[0])]


@negastore.compiled
class TieredPiles(Piles):
    def tier(self, position):
        return -(position[0] + position[1]) // 8


@pytest.fixture
def written(monkeypatch):
    """The plies of each win that they find. They go first, and have small blocks and no room."""
    found, write = [], into_tablebases.IntoTablebases._write

    def noting(self, goal, plies):
        found.append(plies)
        write(self, goal, plies)

    def only_these(self, job, root):
        joined = into_tablebases.IntoTablebases(job, root, 1000)
        for _ in range(40):
            if search._goes_on(job, root):
                joined._spent = -1
                joined.step()
        yield from ()

    build = TablebaseCache.__init__
    monkeypatch.setattr(TablebaseCache, "__init__", lambda s, t, r, _: build(s, t, r, 0))
    monkeypatch.setattr(blocks, "MOST_POSITIONS", 3)
    monkeypatch.setattr(into_tablebases.IntoTablebases, "_write", noting)
    monkeypatch.setattr(search.Prover, "_with_loops", only_these)
    return found


@pytest.mark.usefixtures("trusting")
def test_random_graphs_agree_with_the_reference(new_sqlite, written):
    shorter = 0
    for seed in range(30):
        game, before = Kernels(seed, True), len(written)
        model = game.model
        inner = [node for node in model.moves if "n0" not in model.reachable(node)]
        if not inner:
            continue
        with negastore.open(new_sqlite(), game) as store:
            for node in random.Random(seed).sample(inner, min(len(inner), 2)):
                store.solve(node, strategy="tablebase", workers=1)
            root = store.solve(workers=1)
            truth = model.bounds()
            assert (root.low, root.high) == truth["n0"]
            assert_sound(store, model, truth)
            assert store.verify(deep=True).problems == []
            shorter += len(written) > before
    assert shorter >= 5


def grundy(pile):
    return [0, 1, 0, 1, 2, 3, 2][pile % 7]


@pytest.mark.parametrize("game", [Piles, TieredPiles])
def test_a_long_win_is_found_as_a_short_one_and_stored_whole(new_sqlite, written, game):
    with negastore.open(new_sqlite(), game()) as store:
        store.solve("(66, 9)", strategy="tablebase", workers=1)
        root = store.solve("(9, 69)", workers=1, proof_nodes=0)
        assert root.value == (1 if grundy(9) != grundy(69) else -1)
        assert len(written) == 1
        assert written[0] <= 5
        assert store.line("(9, 69)").end == "terminal"
        assert store.verify(deep=True).problems == []


def test_a_damaged_block_is_reported(new_sqlite, written):
    with negastore.open(db := new_sqlite(), TieredPiles()) as store:
        store.solve("(66, 9)", strategy="tablebase", workers=1)
    with closing(sqlite3.connect(db)) as sql, sql:
        [(packed,)] = sql.execute("SELECT data FROM ns_block WHERE number = 0")
        indexes = {0, *blocks.decode_directory(packed).tiers.values()}
        sql.execute(f"UPDATE ns_block SET data = x'0300' WHERE number NOT IN {tuple(indexes)}")
    with negastore.open(db, TieredPiles()) as store:
        with pytest.raises(negastore.StorageError, match="is damaged: block"):
            store.solve("(9, 90)", workers=1)
        assert not written


def test_chess_has_the_same_tiers_in_its_kernel():
    rules, chance = load("chess"), random.Random(1)
    states = [rules.parse(rules.start())]
    while len(states) < 2000:
        children = rules.expand(states[-1][None]).states
        going = children[rules.values(children) == negastore.ONGOING]
        states.append(chance.choice(going) if len(going) and len(states) % 400 else states[0])
    found = [kernels.tier(rules.kernels.params, state) for state in states]
    assert found == tiers.tiers(np.array(states)).tolist()
    assert len(set(found)) > 200
