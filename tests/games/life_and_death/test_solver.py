"""The solver, against the search that stores every position and knows no zones."""

import itertools
import random

import numpy as np
import pytest

import negastore
from benchmarks.random_problems import random_games
from negastore.games.life_and_death import ProblemRules
from negastore.games.life_and_death.solver import FightSolver, parallel
from negastore.games.life_and_death.solver.nodes import ALL, OPEN
from tests.games.life_and_death.diagrams import rules, sgf

NEVER = np.zeros(1, np.uint8)
PLENTY = 10**7
DIAGRAMS = {
    "ko": "..x.ox. ox.oox. .oooxx. ooxxx.. xxx....",
    "bent four": "xx.ox xooox .oxxx oox.. xxx..",
    "seki": ".xx..ox oooooox xxxxxxx",
    "double ko": ".x.xo.ox xxxoooox oxooxxxx .ooxx... ooxx.... xxx.....",
    "open edge": "...... oooox. xxxxx.",
    "stones that link in two ways": "..x... o.o.x. ooo.x. xxxxx.",
    "outside liberties": "...o.x ...o.x ooooxx xxxxx.",
}


def by_the_graph(game, expansions):
    """The state, bounds and finality of what proof numbers store, without any probe."""
    start = game.parse("")
    roots = ["", *(game.format(game.game.with_threats(start, lead)) for lead in (-1, 0, 2))]
    roots += [move.position for move in game.successors(start, "")]
    with negastore.open(":memory:", game) as store:
        store.solve_many(roots, probe_nodes=0, batch_size=expansions, max_batches=1, workers=1)
        rows = store.sql(
            "SELECT state AS packed, low, high, final FROM positions WHERE NOT terminal"
        )
        return {
            bytes.fromhex(row["packed"]).ljust(40, b"\0"): (row["low"], row["high"], row["final"])
            for row in rows
        }


def check(game, samples, memory=1 << 24, expansions=4000, threads=1):
    """One table serves all the questions, so each answer also tests what the others left there."""
    known = by_the_graph(game, expansions)
    solver, chance, endless = game.solver(memory), random.Random(0), 0
    solver.threads = threads
    asked = [packed for packed, (low, high, final) in known.items() if final or high - low < 4]
    assert asked
    for packed in chance.sample(asked, min(samples, len(asked))):
        state, (low, high, final) = np.frombuffer(packed, np.uint64), known[packed]
        threshold = chance.randint(-1, 2)
        found = solver.decide(state, threshold, PLENTY, NEVER)
        where = game.format(state), threshold
        assert found.low <= (low if final else high), where
        assert found.high >= (high if final else low), where
        assert found.low >= threshold or low < threshold, where
        assert found.high < threshold or high >= threshold, where
        endless += final and low < threshold <= high
        if found.child is not None and (child := known.get(found.child.tobytes())):
            assert -child[0] >= found.low, where
    return len(asked), endless


@pytest.mark.parametrize("name", DIAGRAMS)
def test_it_proves_exactly_what_can_be_forced(name):
    assert check(rules(sgf(DIAGRAMS[name])), 1500)[0] > 10


@pytest.mark.parametrize("to_play", "BW")
def test_a_race_with_safe_friends(to_play):
    race = sgf("..ox..o ..ox..o xxoxooo .xxoo.. ..x....", to_play)
    assert check(rules(race, target="C18", region="A16-F19"), 1500)[0] > 50


def test_it_finds_that_neither_side_can_force_an_end():
    sending_two = ".xo.ox .o.xox xo..ox xooox. xxxxx."
    assert check(rules(sgf(sending_two, "W")), 1500)[1] > 0


def test_a_table_that_is_far_too_small_only_costs_time():
    check(rules(sgf(DIAGRAMS["outside liberties"])), 300, memory=40_000)


@pytest.mark.parametrize("memory", [40_000, 1 << 24])
@pytest.mark.parametrize("name", ["ko", "outside liberties"])
def test_threads_that_share_a_table_prove_the_same(monkeypatch, name, memory):
    monkeypatch.setattr(parallel, "ALONE", 1)
    check(rules(sgf(DIAGRAMS[name])), 300, memory, threads=3)


def test_threads_agree_with_one_thread_on_larger_problems():
    compared = 0
    for game in itertools.islice(random_games(random.Random(3)), 60):
        alone, together = FightSolver(game, 1 << 24), FightSolver(game, 1 << 22)
        together.threads, found = 4, alone.contest(game.first, ALL, 10_000)
        if found.verdict != OPEN and found.nodes > parallel.ALONE:
            assert together.contest(game.first, ALL, PLENTY).verdict == found.verdict
            compared += 1
    assert compared >= 5


def small_games(seed, most):
    for game in random_games(random.Random(seed)):
        if len(game.frame.board.empty(game.frame.region)) >= 5 and len(game.numbers) <= most:
            yield ProblemRules(game.frame, {}, 0)


def test_random_problems():
    for game in itertools.islice(small_games(1, 24), 6):
        check(game, 500)


@pytest.mark.slow
def test_many_random_problems():
    for game in itertools.islice(small_games(2, 26), 60):
        check(game, 3000)
