"""Stores whose caller has the engine."""

import math
import pickle
import random
from contextlib import suppress

import numpy as np
import pytest

import negastore
from negastore import ContradictionError, InputError
from negastore.graph.cache import Cache
from tests.reference import random_model

ROOT, A, B, C = 2**64 - 1, 0, 2**63, 2**63 - 1


@pytest.fixture
def store(db):
    with negastore.open(db, "external:max_value=2") as store:
        with store.batch() as batch:
            batch.expand(ROOT, {"e4": A, "d4": B})
        yield store


def bounds(store, key):
    position = store.get(key)
    return position.low, position.high


def test_statements_propagate_before_the_batch_commits(store):
    with store.batch() as batch:
        batch.terminal(A, -1)
        batch.tighten(B, low=0)
        batch.playout([ROOT, B], 0.5)
    root = store.get(np.uint64(ROOT))
    assert (root.low, root.high, root.final, root.best_move, root.visits) == (1, 1, True, "e4", 1)
    assert {m.move: (m.key, m.low, m.high, m.visits, m.mean) for m in root.moves} == {
        "e4": (A, 1, 1, 0, None),
        "d4": (B, -2, 0, 1, -0.5),
    }
    assert root.mean == 0.5  # clamped to the proven value
    assert store.query(key="f" * 16) == root == pickle.loads(pickle.dumps(store.get(ROOT)))
    assert store.frontier(ROOT) == []
    assert store.get(12) is None
    assert list(store.sql("SELECT low, high, source FROM evidence")) == [
        {"low": 0, "high": 2, "source": "caller"}
    ]
    assert store.verify().problems == []


def test_an_extra_turn_is_not_negated(store):
    with store.batch() as batch:
        batch.expand(A, {"jump": C}, same_player={"jump"})
        batch.terminal(C, 2)
    assert bounds(store, A) == (2, 2)


def test_saying_the_same_twice_is_harmless(store):
    for _ in range(2):
        with store.batch() as batch:
            batch.expand(ROOT, {"d4": B, "e4": A})
            batch.terminal(A, 1)
            batch.terminal(A, 1)
    status = store.status()
    assert (status.nodes, status.edges, status.batches) == (3, 2, 2)


@pytest.mark.parametrize(
    "say",
    [
        lambda batch: batch.expand(ROOT, {"e4": A}),
        lambda batch: batch.expand(ROOT, {"e4": A, "d4": C}),
        lambda batch: batch.expand(ROOT, {"e4": A, "d4": B}, same_player={"e4"}),
        lambda batch: batch.expand(A, {"on": C}),
        lambda batch: batch.terminal(A, 0),
        lambda batch: batch.terminal(ROOT, 1),
        lambda batch: batch.tighten(A, low=0),
        lambda batch: batch.tighten(ROOT, high=0),
        lambda batch: batch.tighten(B, low=1, high=0),
        lambda batch: (batch.tighten(ROOT, low=2), batch.tighten(B, low=0)),
        lambda batch: (batch.terminal(B, 0), batch.terminal(B, 1)),
    ],
)
def test_a_contradiction_undoes_the_whole_batch(store, say):
    with store.batch() as batch:
        batch.terminal(A, -1)
    before = store.get_many([ROOT, A, B])

    def contradict():
        with store.batch() as batch:
            batch.terminal(99, 0)
            say(batch)

    with pytest.raises(ContradictionError):
        contradict()
    with store.batch() as batch:
        batch.terminal(100, 0)
    assert store.get_many([ROOT, A, B, 99]) == [*before, None]
    assert store.verify().problems == []


def test_evidence_cannot_move_a_bound_that_a_loop_has_made_final(store):
    with store.batch() as batch:
        batch.expand(A, {"back": ROOT})
        batch.expand(B, {"back": ROOT})
    assert not store.get(ROOT).final
    assert store.frontier(ROOT) == []
    assert (store.get(ROOT).final, store.get(ROOT).value) == (True, 0)
    with pytest.raises(ContradictionError, match="loops"), store.batch() as batch:
        batch.tighten(A, low=0)


@pytest.mark.parametrize(
    "say",
    [
        lambda batch: batch.terminal(-1, 0),
        lambda batch: batch.terminal(2**64, 0),
        lambda batch: batch.terminal(1.0, 0),
        lambda batch: batch.terminal(A, 3),
        lambda batch: batch.terminal(A, 0.5),
        lambda batch: batch.tighten(A, low=math.nan),
        lambda batch: batch.expand(A, {}),
        lambda batch: batch.expand(A, {"a\0": B}),
        lambda batch: batch.expand(A, {"a": B}, same_player={"b"}),
        lambda batch: batch.playout([ROOT, A], 2),
        lambda batch: batch.playout([A, B], 0),
    ],
)
def test_bad_statements_are_refused(new_sqlite, say):
    with negastore.open(new_sqlite(), "external:max_value=2") as store:
        with pytest.raises(InputError), store.batch() as batch:
            say(batch)
        assert store.status().nodes == 0


def test_the_frontier_leaves_out_what_cannot_matter(store):
    with store.batch() as batch:
        batch.terminal(A, -1)
        batch.expand(B, {"open": 10, "refutation": 11})
    assert store.frontier(ROOT) == [10, 11]
    assert store.frontier(ROOT, limit=1) == [10]
    with store.batch() as batch:
        batch.tighten(11, low=2)  # the best that it can be for "d4"
    assert store.frontier(ROOT) == [10]
    assert store.frontier(77) == [77]


def test_hundreds_of_thousands_of_keys_in_one_call(db):
    keys = np.random.default_rng(1).integers(0, 2**64, 300_000, np.uint64)
    with negastore.open(db, "external") as store:
        with store.batch() as batch:
            for value, key in enumerate(keys[::3]):
                batch.terminal(key, value)
        found = store.get_many(keys)
    assert [position.value for position in found[::3]] == list(range(100_000))
    assert found.count(None) == 200_000
    assert found[3].key == int(keys[3])
    assert found[3].moves == []


@pytest.mark.parametrize("forgetful", [False, True])
def test_an_engine_that_follows_the_frontier_and_retracts_its_mistakes(
    new_sqlite, forgetful, monkeypatch, every
):
    if forgetful:
        monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > 8))
        monkeypatch.setattr(Cache, "wave", 2)
    for seed in every(4, range(8 if forgetful else 30)):
        chance, model = random.Random(seed), random_model(300 + seed, 25)
        keys = {name: chance.getrandbits(64) for name in [*model.moves, *model.values]}
        names = {key: name for name, key in keys.items()}
        game = f"external:max_value={model.max_value}" if model.max_value else "external"
        truth, expanded, evidence = model.bounds(), set(), {}
        with negastore.open(new_sqlite(), game) as store:
            while leaves := store.frontier(keys["n0"], limit=3):
                assert not (store.get(keys["n0"]) or store.query(key=0)).final
                guess = chance.randint(-1, 1)
                with suppress(ContradictionError), store.batch() as batch:
                    batch.tighten(leaves[0], guess, guess)
                store.frontier(keys["n0"])
                with store.batch() as batch:
                    batch.retract(leaves[0])
                    evidence.pop(names[leaves[0]], None)
                    for name in map(names.get, leaves):
                        edges = model.moves[name]
                        again = {child for child, same in edges if same}
                        batch.expand(keys[name], {child: keys[child] for child, _ in edges}, again)
                        expanded.add(name)
                        for child in (child for child, _ in edges if child in model.values):
                            batch.terminal(keys[child], model.values[child])
                    batch.tighten(keys[name], low=truth[name][0])
                    evidence[name] = (truth[name][0], math.inf)
                expected = model.bounds(expanded, evidence)
                for name in expanded:
                    assert bounds(store, keys[name]) == expected[name]
            assert store.get(keys["n0"]).final
            assert bounds(store, keys["n0"]) == truth["n0"]
            assert store.verify().problems == []


@pytest.mark.parametrize(("evidence", "final"), [((-2, 1), False), ((1, 3), True)])
def test_the_manuals_example_of_finality(new_sqlite, evidence, final):
    a, b, one, two, u = range(1, 6)
    with negastore.open(new_sqlite(), "external:max_value=3") as store:
        with store.batch() as batch:
            batch.expand(a, {"one": one, "B": b, "U": u})
            batch.expand(b, {"two": two, "A": a})
            batch.terminal(one, 1)
            batch.terminal(two, 2)
            batch.tighten(u, *evidence)
        assert store.frontier(a) == ([] if final else [u])
        assert (store.get(a).low, store.get(a).high, store.get(a).final) == (-1, 2, final)
