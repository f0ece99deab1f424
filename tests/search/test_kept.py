"""Probes' hard results: they are true, they last, and they save work."""

import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest

import negastore
from negastore.db.kept import KeptBlocks
from negastore.db.location import Location
from negastore.rules.registry import load
from negastore.rules.results import FACT, VALUES, Results, joined
from negastore.search.kept import blocks
from negastore.search.probes import Question, prober_for
from negastore.values import stack_states
from tests.search.models import Plain, plies_to_win
from tests.search.test_bounds import nim

CONNECT4 = "connect4:width=6,height=5"
START = (3, 5, 7, 9, 11, 6)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Or a busy machine would load fewer results before the first probe."""
    monkeypatch.setattr("negastore.search.kept.recall.BRIEF_SECONDS", 60)


def stored(db):
    with closing(Location(db).connect(write=False)) as database:
        kept = KeptBlocks(database)
        return joined([blocks.read(kept, block) for block in kept.listed()])


@contextmanager
def writing(db):
    with closing(Location(db).connect(write=True)) as database:
        database.lock()
        with database.transaction(write=True):
            yield database


def rewrite(db, results):
    with writing(db) as database:
        kept = KeptBlocks(database)
        kept.drop(kept.listed())
        blocks.add(kept, results)


def probed(db, game, position=None, **options):
    """The nodes that a solve takes in a process that knows only what the store does."""
    seen = []
    with negastore.open(db, game) as store:
        store.solve(position, workers=1, proof_nodes=0, progress=seen.append, **options)
    return seen[-1].probed


def only_results(source, target, game):
    negastore.open(target, game).close()
    rewrite(target, stored(source))
    return target


def test_they_go_through_copy_and_merge_and_spare_most_of_a_solve(new_sqlite, db):
    first = probed(source := new_sqlite(), CONNECT4)
    negastore.copy(source, db)
    negastore.merge([source, db], merged := new_sqlite())
    assert len(stored(merged).facts) == len(stored(source).facts) > 20
    assert probed(only_results(merged, new_sqlite(), CONNECT4), CONNECT4) < first / 10


@pytest.mark.parametrize("decorators", [("", "@negastore.compiled"), ("@negastore.compiled", "")])
def test_they_are_alike_with_and_without_the_decorator(decorators, tmp_path, new_sqlite, trusting):
    probed(source := new_sqlite(), nim(tmp_path, "", decorators[0], START))
    game = nim(tmp_path, "", decorators[1], START)
    found, rules = stored(source), load(game)
    won = [np.bitwise_xor.reduce(heaps) != 0 for heaps in rules.as_objects(found.states)]
    assert (found.facts["bound"] == np.where(won, 1, -1)).all()
    assert (found.facts["at_least"] == won).all()
    assert probed(only_results(source, new_sqlite(), game), game) < probed(new_sqlite(), game) / 2


def test_a_run_that_is_stopped_has_kept_them(new_sqlite):
    db, game = new_sqlite(), "connect4:width=9,height=6"
    with negastore.open(db, game) as store:
        store.solve(probe_nodes=200_000, batch_size=1, max_batches=8, workers=1)
    assert len(stored(db).facts) > 10


def test_with_loops_they_count_plies_truly(monkeypatch, every, trusting):
    for name in ("entries.NEWS_NODES", "negamax.HARD_NODES"):
        monkeypatch.setattr(f"negastore.search.probes.interpreted.{name}", 1)
    count, stop = 0, np.zeros(1, np.uint8)
    for seed in every(5, range(30)):
        rules = load(game := Plain(seed, True))
        names, plies = list(game.model.moves), plies_to_win(game.model, 1)
        states = stack_states([rules.parse(name) for name in names])
        first, second = (prober_for(rules, 2**20) for _ in range(2))
        first.probe(states, Question.at_least(1, 6), None, stop)
        second.hear(news := first.news())
        for state, (threshold, bound, at_least, _) in zip(*news, strict=True):
            score = min(plies[rules.format(state), threshold > 0] + 1, 2**20 - 1)
            score = -score if threshold > 0 else score
            assert score >= bound if at_least else score <= bound
            count += 1
        found = second.probe(states, Question.at_least(1, 70), None, stop).evidence
        assert found.plies.tolist() == [p if (p := plies[n, True]) <= 70 else 0 for n in names]
    assert count > 50


def test_a_compiled_search_for_wins_starts_from_them():
    rules, stop = load("go:width=3,height=3"), np.zeros(1, np.uint8)
    start, question = rules.parse(rules.start())[None], Question.at_least(9)
    first, second = (prober_for(rules, 2**24) for _ in range(2))
    whole = first.probe(start, question, None, stop)
    second.hear(first.news())
    again = second.probe(start, question, None, stop)
    assert again.evidence.plies[0] == whole.evidence.plies[0] > 0
    assert again.nodes[0] < whole.nodes[0] / 3


def test_the_cheapest_go_first(new_sqlite, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_BYTES", 200_000)
    negastore.open(db := new_sqlite(), CONNECT4).close()
    random, hard = np.random.default_rng(1), set()
    with writing(db) as database:
        for _ in range(30):
            facts, states = np.zeros(3000, FACT), random.integers(0, 2**63, (3000, 2), np.uint64)
            facts["effort"] = 9 + random.geometric(0.5, 3000)
            hard.update(states[facts["effort"] >= 14, 1].tolist())
            blocks.add(KeptBlocks(database), Results(states, facts))
        left = KeptBlocks(database).listed()
    assert 100_000 < sum(block.bytes for block in left) <= 200_000
    assert len(left) < 30
    assert hard <= set(stored(db).states[:, 1].tolist())


def test_verify_finds_false_and_damaged_ones(new_sqlite, caplog):
    probed(db := new_sqlite(), CONNECT4)

    def problems(**options):
        with negastore.open(db) as store:
            return " ".join(store.verify(**options).problems)

    assert problems(deep=True) == ""
    rules = load(CONNECT4)
    # The start is a draw, and 113344 is a win.
    rewrite(db, Results(rules.parse("")[None], np.array([(VALUES, 1, True, 12)], FACT)))
    assert "contradicts its node" in problems()
    rewrite(db, Results(rules.parse("113344")[None], np.array([(VALUES, 0, False, 12)], FACT)))
    assert problems() == ""
    assert "is refuted by a new search" in problems(deep=True)
    with closing(sqlite3.connect(db)) as sql, sql:
        sql.execute("UPDATE ns_kept SET data = substr(data, 1, 9)")
    assert "a block of kept results cannot be read" in problems()
    with negastore.open(db) as store:
        assert store.solve("113344").value == 1
    assert "The run goes on without them" in caplog.text
