"""Proof search with probes, on random graphs with loops and extra turns, against the reference."""

import itertools
import logging
import math
import random
from functools import partial

import pytest

import negastore
from negastore.limits import Limits
from negastore.search.engine import Strategy
from negastore.search.proving import forced_wins
from negastore.search.proving.best_moves import prefer
from tests.faults import stores
from tests.reference import Model, stored_nodes
from tests.search.models import Kernels, Plain, plies_to_win
from tests.search.probes.test_null_window import Heaps, game_of

pytestmark = pytest.mark.usefixtures("trusting")
KINDS = pytest.mark.parametrize("kind", [Plain, Kernels])


@pytest.fixture(autouse=True)
def frequent_probes(monkeypatch):
    """On this clock, proof numbers get one step to every three probes."""
    monkeypatch.setattr(forced_wins, "perf_counter", itertools.count().__next__)
    monkeypatch.setattr(forced_wins, "OWN_SHARE", 0.3)


def assert_sound(store, model, truth):
    """Bounds are true, and stored best moves from a win never go round a loop."""
    nodes, loops = stored_nodes(store), store.status().loops
    names = {node["key"]: name for name, node in nodes.items()}
    for name, node in nodes.items():
        low, high = node["bounds"]
        assert low <= truth[name][0] <= truth[name][1] <= high, name
        assert not node["final"] or (low, high) == truth[name], name
        if low > 0:

            def best(later, low=low):
                """Without loops, evidence above may be all that shows a node to be won."""
                shown = later in nodes and (loops or nodes[later]["bounds"][0] >= low)
                return names.get(nodes[later]["best_key"]) if shown else None

            least, endless = model.worst_outcomes(name, best)
            assert (least >= low, endless) == (True, False), name


def assert_whole(store, model, root):
    """Both players' best moves are stored, against any of the other's."""
    nodes = stored_nodes(store)
    names = {node["key"]: name for name, node in nodes.items()}
    extreme = model.max_value or math.inf

    def best(name):
        return names[nodes[name]["best_key"]]

    if root.value > -extreme:
        assert model.worst_outcomes(root.position, best)[0] >= root.value
    for child, same in model.moves[root.position]:
        if not same and root.value < extreme:
            assert model.worst_outcomes(child, best)[0] >= -root.value


@KINDS
@pytest.mark.parametrize("loops", [False, True])
def test_bounds_and_moves_are_sound_after_every_batch(new_sqlite, kind, loops, every):
    probed = 0
    for seed in every(3, range(16)):
        game = kind(seed, loops, seed % 4 == 0)
        model, truth, chance = game.model, game.model.bounds(), random.Random(seed)
        with negastore.open(db := new_sqlite(), game) as store:
            if seed % 2:  # whatever the timing of workers, some stores begin with evidence
                plies = plies_to_win(model, 1)
                longest = max(model.moves, key=lambda n: plies[n, True] if truth[n][0] > 0 else 0)
                store.solve(longest, probe_nodes=10_000, proof_nodes=0, workers=1)
                probed += len(stores.execute(db, "SELECT * FROM evidence")[0])
            for name in chance.sample(list(model.moves), 4):
                settings = {
                    "probe_nodes": chance.choice([1, 3, 10_000]),
                    "workers": chance.choice([1, 2]),
                    "proof_nodes": chance.choice([0, 0, 5, 1000]),
                    "batch_size": chance.randint(1, 6),
                }
                for _ in range(300):
                    root = store.solve(name, max_batches=1, **settings)
                    assert_sound(store, model, truth)
                    if root.run.stopped == "done":
                        break
                assert (root.low, root.high, root.final, root.run.stopped) == (
                    *truth[name],
                    True,
                    "done",
                )
                assert root.best_move is not None or root.value <= 0
                if settings["proof_nodes"] == 1000:
                    assert_whole(store, model, root)
            assert store.verify(deep=True).problems == [], seed
            store.solve(strategy="full")
            assert_sound(store, model, truth)
            assert_whole(store, model, store.query())
            assert store.verify(deep=True).problems == [], seed
    assert probed > 0


@KINDS
def test_wins_end_the_game_where_the_line_leaves_the_graph_and_comes_back(new_sqlite, kind, every):
    """The winner asks `solve` at each turn, and the loser does its best to go round."""
    games = 0
    for seed in every(5, range(30)):
        game = kind(seed, True)
        model, truth, chance = game.model, game.model.bounds(), random.Random(seed)
        settings = {"probe_nodes": 10_000, "proof_nodes": 0, "workers": 1}
        with negastore.open(new_sqlite(), game) as store:
            won = [name for name in model.moves if truth[name][0] > 0]
            store.solve_many(chance.sample(won, min(3, len(won))), **settings)
            for start in chance.sample(won, min(3, len(won))):
                if store.query(start).low > 0:
                    line = store.line(start)
                    assert line.end == "terminal", (seed, start)

                def best(name, store=store, settings=settings):
                    answer = store.solve(name, **settings)
                    return next(m.position for m in answer.moves if m.move == answer.best_move)

                model.worst_outcomes(start, best)  # solving may still change the earlier choices
                least, endless = model.worst_outcomes(start, best)
                assert (least >= truth[start][0], endless) == (True, False), (seed, start)
                games += 1
            assert_sound(store, model, truth)
    assert games > 5


@KINDS
def test_a_move_that_rests_on_its_own_nodes_evidence_is_not_best(db, kind):
    """From A, `back` only returns to A. Its child is lost too, once A is known to be won."""
    moves = {"n0": [("A", False)], "A": [("back", False), ("on", False)], "back": [("A", False)]}
    moves |= {"on": [("last", False)], "last": [("end", False)]}
    with negastore.open(db, game_of(kind, Model(moves, {"end": -1}, 1), True)) as store:
        assert store.solve(probe_nodes=1000, proof_nodes=0, workers=1).value == -1
        assert (store.query("A").low, store.query("A").best_move) == (1, None)
        assert store.solve("back", proof_nodes=0).value == -1
        assert [move.position for move in store.line("back").moves] == ["A", "on", "last", "end"]
        answer = store.solve("A", probe_nodes=0)
        assert next(m.position for m in answer.moves if m.move == answer.best_move) == "on"
        assert store.verify(deep=True).problems == []


def test_a_preferred_move_is_taken_unless_it_leads_back(new_sqlite):
    moves = {"n0": [("quick", False), ("slow", False), ("back", False)], "back": [("n0", False)]}
    moves |= {"slow": [("last", False)], "last": [("quick", False)]}
    game = game_of(Plain, Model(moves, {"quick": -1}, 1), True)
    with negastore.open(new_sqlite(), game) as store:
        store.solve("back", probe_nodes=0)
        store.solve("slow", probe_nodes=0)
        keys = {move.move: move.key for move in store.query().moves if move.low == 1}
        for wish, best in (("slow", "slow"), ("back", "slow")):
            strategy = Strategy("proof", partial(prefer, [keys[wish]]))
            [root] = store._run(
                strategy, [store._ask(None)], Limits(None, None, None, None, 1), None
            )
            assert root.best_move == best


def test_verify_finds_a_win_that_takes_longer_than_it_claims(new_sqlite):
    moves = {f"n{n}": [(f"n{n + 1}", False)] for n in range(6)}
    game = game_of(Plain, Model(moves, {"n6": -1}, 1), True)
    with negastore.open(db := new_sqlite(), game) as store:
        store.solve(probe_nodes=1000, proof_nodes=0, workers=1)
    assert stores.execute(db, "UPDATE ns_evidence SET plies = plies - 1 RETURNING plies") == [
        [(4,)]
    ]
    assert stores.problems(db, game) == []
    assert "a new search refutes" in stores.problems(db, game, deep=True)[0]


def test_a_small_proof_is_stored_whole_and_a_larger_one_says_that_it_is_not(new_sqlite, caplog):
    start, sizes = "(2, 3, 4, 5, 0, 0)", {}
    for most in (None, 0, 50):
        with negastore.open(new_sqlite(), Heaps()) as store, caplog.at_level(logging.INFO):
            caplog.clear()
            assert store.solve(start, proof_nodes=most).value == -1
            evidence = len(list(store.sql("SELECT * FROM evidence")))
            sizes[most] = store.status().nodes
            assert (evidence > 0, "only its top" in caplog.text) == (most is not None, most == 50)
            assert store.solve(start, proof_nodes=most).run.batches == 0
            store.solve(start, proof_nodes=sizes[None] + 50)
            assert list(store.sql("SELECT * FROM evidence")) == []
            assert store.verify().problems == []
    assert sizes[0] <= sizes[50] < 50 < sizes[None]


def test_a_proof_that_the_table_shows_to_be_too_large_is_never_packed(monkeypatch):
    start, evidence = "(2, 3, 4, 5, 0, 0)", "SELECT * FROM evidence"
    with negastore.open(":memory:", Heaps()) as store:
        store.solve(start, workers=1)
        size = store.status().nodes
    with negastore.open(":memory:", Heaps()) as store:
        store.solve(start, proof_nodes=size, workers=1)
        assert not list(store.sql(evidence))
    monkeypatch.setattr("negastore.proof.guides.Played.moves", None)
    with negastore.open(":memory:", Heaps()) as store:
        assert store.solve(start, proof_nodes=size // 2, workers=1).value == -1
        assert list(store.sql(evidence))


def test_storing_a_proof_probes_nothing_and_no_batch_leaves_an_orphan(new_sqlite, monkeypatch):
    monkeypatch.setattr("negastore.search.budget.PROGRESS_SECONDS", 0)
    start, probed = "(2, 3, 4, 5, 0, 0)", set()
    orphans = "SELECT key FROM positions WHERE key NOT IN (SELECT child_key FROM moves)"

    def watch(progress):
        if progress.phase == "storing the proof":
            probed.add(progress.probed)

    with negastore.open(new_sqlite(), Heaps()) as store:
        for _ in range(3):
            assert store.solve(start, batch_size=7, max_batches=1, workers=1).run.stopped != "done"
            assert len(list(store.sql(orphans))) == 1
        assert store.solve(start, batch_size=7, workers=1, progress=watch).value == -1
        assert (len(probed), list(store.sql("SELECT * FROM evidence"))) == (1, [])
        assert store.verify().problems == []


def test_a_built_in_games_proof_is_stored_when_that_is_asked_for(new_sqlite):
    with negastore.open(new_sqlite(), "connect4:width=4,height=3") as store:
        assert store.solve(proof_nodes=100_000).value == 0
        todo, seen = [store.query()], set()
        for position in todo:
            assert position.stored
            assert position.terminal or position.best_move is not None
            if not position.terminal:
                [best] = [move for move in position.moves if move.move == position.best_move]
                replies = {move.key for move in store.get(best.key).moves} - seen
                seen |= replies
                todo += store.get_many(replies)
        assert len(seen) > 50
        assert store.verify().problems == []
