"""Searches on random graphs with loops and extra turns, against the naive fixed point."""

import pytest

import negastore
from negastore.graph.cache import Cache
from tests.reference import random_model, stored_nodes

SEEDS = range(30)


@pytest.fixture
def seeds(db, every):
    """Making a schema on PostgreSQL is slow, and the kernels are the same there."""
    return list(every(6, SEEDS if db.endswith(".db") else SEEDS[:6]))


@pytest.fixture
def forgetful(monkeypatch):
    """A working set so small that room is made at nearly every step, with waves of three."""
    monkeypatch.setattr(Cache, "crowded", property(lambda cache: cache.ws.count > 10))
    monkeypatch.setattr(Cache, "wave", 3)


def assert_sound(model, truth, nodes):
    for name, node in nodes.items():
        (low, high), (true_low, true_high) = node["bounds"], truth[name]
        assert low <= true_low <= true_high <= high, name
        assert not node["final"] or node["bounds"] == truth[name], name
    names = {node["key"]: name for name, node in nodes.items()}

    def best(name):
        return names[nodes[name]["best_key"]]

    for name, node in nodes.items():
        low, value = node["bounds"][0], node["value"]
        if low > 0:
            least, endless = model.worst_outcomes(name, best)
            assert (least >= low, endless) == (True, False), name
        elif node["final"] and value > -(model.max_value or 99):
            least, _ = model.worst_outcomes(name, best)
            assert least >= value, name


def solve_in_steps(db, file, model, strategy, batch_size):
    """Reopens the store for every batch, and checks all of it each time."""
    truth = model.bounds()
    for _ in range(1000):
        with negastore.open(db, file) as store:
            root = store.solve(strategy=strategy, batch_size=batch_size, max_batches=1)
            assert root.run.batches <= 1
            assert_sound(model, truth, nodes := stored_nodes(store))
            if root.run.stopped == "done":
                assert (root.low, root.high, root.final) == (*truth[model.root], True)
                assert store.verify().problems == []
                return nodes
    raise AssertionError("the solve does not end")


@pytest.mark.parametrize("strategy", ["full", "proof"])
def test_bounds_are_sound_after_every_batch(new_db, seeds, tmp_path, strategy):
    for seed in seeds:
        model = random_model(seed, loops=seed % 5 > 0)
        file = model.write(tmp_path / f"{seed}.json")
        nodes = solve_in_steps(new_db(), file, model, strategy, 1 + seed % 4 * 3)
        if strategy == "full":
            truth = model.bounds()
            expected = {name: (truth[name], True) for name in model.reachable()}
            assert {name: (n["bounds"], n["final"]) for name, n in nodes.items()} == expected


@pytest.mark.parametrize("strategy", ["full", "proof"])
def test_a_graph_larger_than_memory_gives_the_same(new_db, seeds, tmp_path, strategy, forgetful):
    for seed in seeds[::2]:
        model = random_model(100 + seed)
        solve_in_steps(new_db(), model.write(tmp_path / f"{seed}.json"), model, strategy, 15)


def test_the_result_does_not_depend_on_batch_size(new_db, tmp_path):
    file = random_model(7, 300).write(tmp_path / "graph.json")
    results = []
    for batch_size in (3, 50, None):
        with negastore.open(new_db(), file) as store:
            store.solve(strategy="full", batch_size=batch_size)
            nodes = list(store.sql("SELECT key, low, high, final FROM positions ORDER BY key"))
            results.append((nodes, list(store.sql("SELECT * FROM moves ORDER BY 1, 2"))))
    assert results[0] == results[1] == results[2]
    assert len(results[0][0]) > 200


def test_searches_from_several_roots_share_one_graph(new_sqlite, tmp_path, every):
    for seed in every(6, SEEDS):
        model = random_model(200 + seed, 30)
        truth = model.bounds()
        with negastore.open(new_sqlite(), model.write(tmp_path / f"{seed}.json")) as store:
            store.solve("n3", strategy="full", batch_size=2, max_batches=2)
            store.uct("n1", playouts=60, seed=seed)
            assert_sound(model, truth, stored_nodes(store))
            store.solve("n5", strategy="full", batch_size=3, max_batches=1)
            proven = store.solve("n2")
            assert (proven.low, proven.high) == truth["n2"]
            assert_sound(model, truth, stored_nodes(store))
            store.solve("n3", strategy="full")
            nodes = stored_nodes(store)
            assert all(nodes[name]["final"] for name in model.reachable("n3"))
            assert_sound(model, truth, nodes)
            assert store.verify().problems == []


def test_a_full_solve_leaves_another_roots_work_alone(db):
    with negastore.open(db, "connect4") as store:
        store.solve(strategy="full", batch_size=100, max_batches=1)
        ending = store.solve("2252576253462244111563365343671351441", strategy="full")
    assert (ending.value, ending.run.stopped) == (-1, "done")
    assert ending.run.expanded < 100


def test_a_long_cascade_goes_on_in_the_next_batch(db, tmp_path, forgetful, monkeypatch):
    from negastore.search.pace import Pace
    from tests.reference import Model

    chain = {f"n{n}": [(f"n{n + 1}", False)] for n in range(40)}
    file = Model(chain, {"n40": 2}).write(tmp_path / "chain.json")
    with negastore.open(db, file) as store:
        store.solve(strategy="full", batch_size=39, max_batches=1)
    monkeypatch.setattr(Pace, "overdue", lambda pace: pace.waves.pop())
    known = []
    for _ in range(10):
        monkeypatch.setattr(Pace, "waves", [True] * 3 + [False] * 10, raising=False)
        with negastore.open(db) as store:
            root = store.solve(strategy="full", batch_size=100, max_batches=1)
            known.append(sum(node["final"] for node in stored_nodes(store).values()))
            assert store.verify().problems == []
        if root.run.stopped == "done":
            break
    assert known[0] < known[1] < known[-1] == 41
    assert root.value == 2


def test_a_slot_that_was_kept_while_room_was_made_is_refused():
    with negastore.open(":memory:", "tictactoe") as store:
        store.solve()
        graph = store._writer.graph
        slots = graph.load(1)
        assert graph.nodes(slots).id.tolist() == [1]
        graph.make_room(surely=True)
        with pytest.raises(IndexError, match="made room"):
            graph.nodes(slots)
