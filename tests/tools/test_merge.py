"""Merged stores, against the naive reference and against one store that did all the work."""

import random
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

import negastore
from negastore.graph.cache import Cache
from tests import commands
from tests.faults import stores
from tests.faults.victim import Victim
from tests.reference import Model, random_model, stored_nodes
from tests.search.uct.test_evaluators import values_only, with_priors
from tests.slow import diagonal, slow


def made(db, game, *jobs):
    with negastore.open(db, game) as store:
        for job in jobs:
            job(store)
    return db


def squeeze(monkeypatch, nodes):
    monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > nodes))
    monkeypatch.setattr(Cache, "wave", property(lambda _: max(nodes // 4, 2)))


def some_work(chance, model):
    root = chance.choice(sorted(model.moves))
    cut = {"batch_size": chance.randint(1, 6), "max_batches": chance.randint(1, 4), "workers": 1}
    return chance.choice(
        [
            lambda store: store.solve(root, strategy="full", **cut),
            lambda store: store.solve(root, strategy="full"),
            lambda store: store.solve(root, strategy="tablebase", workers=1),
            lambda store: store.solve(root, probe_nodes=0, **cut),
            lambda store: store.solve(root, proof_nodes=0, workers=1),
            lambda store: store.solve(
                root, shortest=model.max_value == 1, proof_nodes=0, workers=1
            ),
            lambda store: store.uct(root, playouts=30, evaluator=with_priors),
        ]
    )


@pytest.mark.parametrize("seed", [*range(6), *map(slow, range(6, 40))])
def test_random_work_on_random_graphs(seed, tmp_path, new_sqlite, monkeypatch):
    chance, model = random.Random(seed), random_model(seed, loops=seed % 4 > 0)
    game = model.write(tmp_path / "graph.json")
    sources = [
        made(new_sqlite(), game, some_work(chance, model), some_work(chance, model))
        for _ in range(2 + seed % 2)
    ]
    with monkeypatch.context() as patch:
        if seed % 3 == 0:
            squeeze(patch, 8)
        negastore.merge(sources, merged := new_sqlite())

    expanded, evidence, visits, final, distances = set(), {}, Counter(), set(), {}
    truth, held = model.bounds(), set()
    for db in sources:
        with negastore.open(db, readonly=True) as store:
            nodes = stored_nodes(store)
            for row in store.sql("SELECT p.state FROM census JOIN positions p ON key = root_key"):
                held |= model.reachable(row["state"]) - model.values.keys()
            distances |= {r["key"]: r["distance"] for r in store.sql("SELECT * FROM distances")}
            given = "SELECT e.low, e.high, state FROM evidence e JOIN positions USING (key)"
            for row in store.sql(given):
                low, high = evidence.get(row["state"], (-float("inf"), float("inf")))
                evidence[row["state"]] = (
                    low if row["low"] is None else max(low, row["low"]),
                    high if row["high"] is None else min(high, row["high"]),
                )
        expanded |= {name for name, row in nodes.items() if row["expanded"]}
        final |= {name for name, row in nodes.items() if row["final"]}
        visits.update({name: row["visits"] for name, row in nodes.items()})

    with negastore.open(merged) as store:
        assert store.verify(deep=True).problems == []
        nodes = stored_nodes(store)
        derived = model.bounds(expanded, evidence | {name: truth[name] for name in held})
        assert {name: row["visits"] for name, row in nodes.items()} == visits
        known = {row["key"]: row["distance"] for row in store.sql("SELECT * FROM distances")}
        assert known.items() >= distances.items()
        shortest = model.distances()
        for name in held:
            found = store.query(name)
            assert (found.low, found.high, found.distance) == (*truth[name], shortest.get(name))
        for name, row in nodes.items():
            assert row["bounds"] == derived[name]
            assert row["final"] >= (name in final | held)
            assert not row["final"] or row["bounds"] == truth[name]

        def choose(name):
            """Below evidence, the manual says to solve a position before going on."""
            position = store.query(name)
            if position.best_by != "proof" or position.low < truth[name][0]:
                position = store.solve(name, proof_nodes=0, workers=1)
            return position.best_move

        for name, row in nodes.items():
            if row["bounds"][0] > 0 and not row["terminal"]:
                # Solving may change best moves, so they are judged once all have been found.
                for _ in range(3):
                    least, endless = model.worst_outcomes(name, choose)
                assert (least >= row["bounds"][0], endless) == (True, False)
        store.solve(strategy="full")
        assert all(stored_nodes(store)[name]["bounds"] == truth[name] for name in model.reachable())
        assert store.verify().problems == []


def test_two_stores_best_moves_would_make_a_cycle(tmp_path, new_sqlite):
    """Each has seen one way out, and goes there by way of the other node."""
    moves = {"A": {"B": 2, "out": 3}, "B": {"A": 1, "out": 4}}

    def engine(way_out):
        def tell(store):
            with store.batch() as batch:
                for key, children in enumerate(moves.values(), 1):
                    batch.expand(key, children, same_player=list(children))
                batch.terminal(way_out, 1)

        return made(new_sqlite(), "external:max_value=1", tell)

    sources = engine(3), engine(4)
    chosen = [
        stores.execute(db, "SELECT best_key FROM positions WHERE key < 3 ORDER BY key")[0]
        for db in sources
    ]
    assert chosen == [[(3,), (1,)], [(2,), (4,)]]
    negastore.merge(sources, merged := new_sqlite())
    with negastore.open(merged) as store:
        assert [store.line(key=key).end for key in (1, 2)] == ["terminal"] * 2
        assert store.verify().problems == []


def test_a_shortest_win_and_a_roundabout_one_make_no_cycle(tmp_path, new_sqlite):
    """X wins soonest through Z. But the other store knows Z only as a slow way back to X."""
    moves = {"X": ["Y", "w0"], "Y": ["Z", "v0"], "Z": ["z0", "Q"], "Q": ["X"]}
    for line, length in (("z", 2), ("v", 5), ("w", 10)):
        moves |= {f"{line}{n}": [f"{line}{n + 1}"] for n in range(length)}
    edges = {name: [(child, False) for child in children] for name, children in moves.items()}
    model = Model(edges, {"z2": -1, "v5": -1, "w10": -1}, 1, "X")
    game, slow = (
        model.write(tmp_path / "graph.json"),
        ["Z", "Q", "X", *(f"w{n}" for n in range(10))],
    )
    sources = [
        made(new_sqlite(), game, lambda store: store.solve(shortest=True, proof_nodes=0)),
        made(
            new_sqlite(),
            game,
            *(lambda s, name=name: s.uct(name, playouts=1, restart=True) for name in slow),
        ),
    ]
    chosen = []
    for db in sources:
        with negastore.open(db) as store:
            chosen.append((store.query("X").best_move, store.query("Z").best_move))
    assert chosen == [("Y", None), ("w0", "Q")]
    negastore.merge(sources, merged := new_sqlite())
    with negastore.open(merged) as store:
        assert (store.query().distance, store.verify(deep=True).problems) == (7, [])
        assert model.worst_outcomes("X", lambda name: store.solve(name).best_move) == (1, False)


def test_what_one_store_proved_reaches_the_others_root(new_sqlite, new_postgres):
    game = "connect4:width=5,height=5"
    top = made(new_postgres(), game, lambda store: store.uct(playouts=5))
    parts = [
        made(new(), game, lambda store, first=first: store.solve(first))
        for new, first in ((new_sqlite, "1"), (new_postgres, "2"), (new_sqlite, "3"))
    ]
    before = [stores.contents(db) for db in (top, *parts)], Path(parts[0]).read_bytes()
    for target in new_sqlite(), new_postgres():
        (status,) = commands.run_json("merge", top, *parts, target, "--memory", "32MB")
        roots = [(root["position"], root["final"]) for root in status["roots"]]
        assert roots == [(position, True) for position in ("", "1", "2", "3")]
        with negastore.open(target) as store:
            root = store.solve()
            assert (root.value, root.visits, root.run.batches) == (0, 5, 0)
            assert store.line().end == "terminal"
            assert store.verify(deep=True).problems == []
    assert ([stores.contents(db) for db in (top, *parts)], Path(parts[0]).read_bytes()) == before


@pytest.mark.parametrize(
    ("game", "roots", "tight"),
    diagonal(
        [
            ("go:width=3,height=2", ["A1", "B1 A2", None]),
            ("tests/tools/test_merge.py:Ring", ["(0, 1, 1, 0, 2)", "(2, 0, 0, 0, 0)", None]),
            ("openspiel:game=tic_tac_toe", ["0 1 2", "2 1", "1 0"]),
        ],
        [True, False],
    ),
)
def test_full_solves_unite_into_what_one_store_would_hold(
    new_sqlite, monkeypatch, game, roots, tight
):
    if game.startswith("openspiel"):
        pytest.importorskip("pyspiel")
    jobs = [lambda store, root=root: store.solve(root, strategy="full") for root in roots]
    sources, whole = (
        [made(new_sqlite(), game, job) for job in jobs],
        made(new_sqlite(), game, *jobs),
    )
    with monkeypatch.context() as patch:
        if tight:
            squeeze(patch, 200)
        negastore.merge(sources, merged := new_sqlite())
    queries = (
        "SELECT key, low, high, final, terminal, expanded FROM positions ORDER BY key",
        "SELECT parent_key, child_key, same_player FROM moves ORDER BY 1, 2, 3",
        "SELECT * FROM distances ORDER BY key",
        "SELECT * FROM roots ORDER BY key",
    )
    assert stores.execute(merged, *queries) == stores.execute(whole, *queries)
    with negastore.open(merged, game) as store:
        assert store.verify().problems == []
        assert [job(store).run.expanded for job in jobs] == [0] * 3


@pytest.mark.parametrize(
    ("game", "root", "settings"),
    [
        ("tests/released/games/corner.sgf", None, {}),
        ("chess", "k7/8/2K5/8/8/8/8/7R w - -", {"shortest": True}),
    ],
)
def test_a_probed_root_with_a_search_that_grew_through_its_evidence(
    new_sqlite, game, root, settings
):
    if game == "chess":
        pytest.importorskip("chess")
    proof = made(new_sqlite(), game, lambda s: s.solve(root, proof_nodes=0, workers=1, **settings))
    grown = made(new_sqlite(), game, lambda s: s.uct(root, playouts=12, evaluator=with_priors))
    negastore.merge([grown, proof], merged := new_sqlite())
    with negastore.open(proof) as before, negastore.open(merged) as store:
        old, new = before.query(root), store.query(root)
        assert (new.low, new.high, new.distance, new.final) == (
            old.low,
            old.high,
            old.distance,
            True,
        )
        assert store.line(root).end == before.line(root).end != "unknown"
        assert store.verify(deep=True).problems == []


class Ring:
    """Heaps in a ring. Stores number its moves as they meet them, and many mirror each other."""

    loops, max_value = False, 1

    def start(self):
        return (2, 2, 2, 2, 2)

    def moves(self, heaps):
        return [(place, n) for place, size in enumerate(heaps) for n in range(1, size + 1)]

    def play(self, heaps, move):
        return tuple(size - move[1] * (place == move[0]) for place, size in enumerate(heaps))

    def value(self, heaps):
        return None if any(heaps) else -1

    def symmetries(self, heaps):
        return [heaps[n:] + heaps[:n] for n in range(len(heaps))]


def test_statistics_are_added_and_the_search_goes_on(new_sqlite):
    game, settings = "tests/tools/test_merge.py:Ring", {"playouts": 60, "evaluator": with_priors}
    top, below = "(4, 4, 4, 4, 4)", "(4, 4, 1, 4, 4)"
    sources = [
        made(new_sqlite(), game, *(lambda s, p=p: s.uct(p, **settings) for p in roots))
        for roots in ([top], ["(9, 0, 0, 0, 9)", below, top])
    ]
    negastore.merge(sources, merged := new_sqlite())
    found = []
    for db in (*sources, merged):
        with negastore.open(db, game, readonly=True) as store:
            found.append(store.query(top))
    first, second, both = found
    assert (both.visits, both.mean) == (120, pytest.approx((first.mean + second.mean) / 2))
    for a, b, move in zip(*(position.moves for position in found), strict=True):
        assert (move.visits, move.prior) == (a.visits + b.visits, a.prior)
    with negastore.open(merged, game) as store:
        with pytest.raises(negastore.InputError, match="with_priors"):
            store.uct(top, playouts=150)
        assert store.uct(top, playouts=150, evaluator=with_priors).visits == 150
        assert store.verify().problems == []
    for other in (None, values_only):
        db = made(new_sqlite(), game, lambda s, e=other: s.uct(top, playouts=5, evaluator=e))
        with pytest.raises(negastore.InputError, match=r"statistics from .*with_priors.*--restart"):
            negastore.merge([sources[0], db], new_sqlite())


def told(db, tell):
    with negastore.open(db, "external:max_value=1") as store, store.batch() as batch:
        tell(batch)
    return db


@pytest.mark.parametrize(
    ("first", "second", "what"),
    [
        (lambda b: b.terminal(7, 1), lambda b: b.terminal(7, 0), "the value"),
        (lambda b: b.terminal(7, 1), lambda b: b.expand(7, {"a": 1}), "whether the game is over"),
        (lambda b: b.expand(7, {"a": 1}), lambda b: b.expand(7, {"a": 2}), "the moves"),
        (lambda b: b.expand(7, {"a": 1}), lambda b: b.expand(7, {"b": 1}), "the moves"),
        (lambda b: b.expand(7, {"a": 1}), lambda b: b.expand(7, {"a": 1}, "a"), "the moves"),
        (lambda b: b.expand(7, {"a": 1}), lambda b: b.expand(7, {"a": 1, "b": 1}), "the moves"),
        (lambda b: b.tighten(7, low=1), lambda b: b.tighten(7, high=0), "the bounds"),
        (lambda b: b.tighten(7, low=1), lambda b: b.terminal(7, 0), "the bounds"),
        (
            lambda b: (b.expand(7, {"a": 1}), b.tighten(7, low=1)),
            lambda b: b.terminal(1, 0),
            "the bounds",
        ),
    ],
)
def test_stores_that_contradict_each_other_are_refused(new_sqlite, first, second, what):
    sources, target = [told(new_sqlite(), first), told(new_sqlite(), second)], new_sqlite()
    for order in sources, sources[::-1]:
        with pytest.raises(negastore.ContradictionError, match=f"{what} at node {7:016x}"):
            negastore.merge(order, target)
        assert not Path(target).exists()


def test_a_false_bound_is_refused_with_its_position(new_db):
    good, bad = (
        made(new_db(), "tictactoe", lambda s: s.solve("a1 b1", strategy="full")) for _ in "ab"
    )
    stores.execute(bad, "UPDATE ns_node SET low = 0, high = 0 WHERE id = 1")
    target = new_db()
    with negastore.open(good, readonly=True) as store:
        text = store.get(store.query("a1 b1").key).position
    error = commands.run("merge", good, bad, target, status=1).stderr
    assert all(part in error for part in (f"position {text!r}", "[1, 1]", "[0, 0]"))
    negastore.merge([good], target)


class Changed(Ring):
    def value(self, heaps):
        return None if any(heaps) else 1


def test_other_games_and_bad_arguments_are_refused(new_sqlite, tmp_path):
    def refused(sources, message, target=tmp_path / "new.db", **options):
        with pytest.raises(negastore.InputError, match=message):
            negastore.merge(sources, target, **options)
        assert not (tmp_path / "new.db").exists()

    four, five = (made(new_sqlite(), f"connect4:width={width}") for width in (4, 5))
    refused([four, five], "different games: connect4:width=4.* and connect4:width=5")
    refused([four, made(new_sqlite(), "number")], "different games")
    graphs = [Model({"n0": [("t", False)]}, {"t": n}).write(tmp_path / f"{n}.json") for n in (1, 2)]
    refused([made(new_sqlite(), graph) for graph in graphs], "different games")
    negastore.copy(four, reseeded := new_sqlite(), zobrist_seed=3)
    refused([four, reseeded], "--zobrist-seed 0")
    refused([four, four], "named twice")
    refused([four, new_sqlite()], "There is no store")
    refused([four], "holds the game", game="number")
    refused([four], "memory size", memory="lots")
    refused([four], "exists already", five)
    refused([four], "exists already", four)
    for wrong in ([], four, None):
        refused(wrong, "to merge")
    Changed.__name__ = "Ring"
    refused([made(new_sqlite(), g(), lambda s: s.solve()) for g in (Ring, Changed)], "other rules")


def test_a_key_that_two_stores_give_to_different_positions(new_sqlite):
    sources = [made(new_sqlite(), "number", lambda s, n=n: s.uct(n, playouts=0)) for n in (20, 30)]
    [[(key,)]] = stores.execute(sources[0], "SELECT key FROM ns_node")
    stores.execute(sources[1], f"UPDATE ns_node SET key = {key}")
    with pytest.raises(negastore.CollisionError, match="'20' and '30'"):
        negastore.merge(sources, new_sqlite())


@pytest.mark.parametrize("number", [signal.SIGKILL, slow(signal.SIGINT)])
def test_an_interrupted_merge_leaves_no_store(new_db, new_sqlite, tmp_path, number):
    source = made(
        new_sqlite(), "connect4:width=4,height=4", lambda s: s.solve("22", strategy="full")
    )
    target = new_db()

    def under_way():
        if "://" not in target:
            return Path(target).exists() and Path(target).stat().st_size > 500_000
        busy = "SELECT 1 FROM pg_stat_activity WHERE query LIKE '%ns_edge t WHERE%'"
        return stores.execute(target, f"{busy} AND pid <> pg_backend_pid()")[0]

    with Victim(tmp_path, "merge", source, target, "--memory", "1MB") as victim:
        while not under_way():
            assert victim.process.is_alive(), victim.errors.read_text()
            time.sleep(0.002)
        victim.send(number)
        assert victim.wait() != 0
    with pytest.raises(negastore.InputError, match="There is no store"):
        negastore.open(target)
    negastore.merge([source], target)
    assert stores.contents(target) == stores.contents(source)
