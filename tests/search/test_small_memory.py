"""Little memory changes neither the answers nor the method. Work is counted, not timed."""

from collections import Counter

import numpy as np
import pytest

import negastore
from negastore.db.database import Database
from negastore.graph.cache import Cache
from negastore.graph.graph import Graph
from negastore.graph.layout import ALL_PARENTS, LINKED
from negastore.search.shortest import deepening
from tests.clock import Clock
from tests.graph.test_properties import assert_sound, forgetful  # noqa: F401
from tests.reference import Model, assert_distances, long_model, random_model, stored_nodes
from tests.search.shortest.test_shortest import assert_shortest, game_of

GO, CONNECT4 = "go:width=3,height=3", "connect4:width=4,height=4"


@pytest.fixture
def work(monkeypatch):
    """Counts nodes that are `read`, keys that are `scanned` or sought in `vain`, and `passes`."""
    Clock(monkeypatch, 0)
    counts, select, ascending = Counter(), Database.select, Database.ascending

    def selecting(database, table, by, values, *names):
        found = select(database, table, by, values, *names)
        if table.name == "ns_node":
            counts.update(read=len(found["id"]), vain=len(set(values.tolist())) - len(found["id"]))
        return found

    def scanning(*call):
        counts["scanned"] += len(keys := ascending(*call))
        return keys

    monkeypatch.setattr(Database, "select", selecting)
    monkeypatch.setattr(Database, "ascending", scanning)
    frontier = Graph.frontier
    monkeypatch.setattr(Graph, "frontier", lambda *c: counts.update(passes=1) or frontier(*c))
    return counts


def test_proof_numbers_expand_no_more_for_a_graph_that_does_not_fit(new_sqlite, work):
    expanded = []
    for memory in ("1GB", "1MB"):
        with negastore.open(new_sqlite(), GO) as store:
            root = store.solve(probe_nodes=0, memory=memory, workers=1)
            assert (root.value, work["read"] > 5000) == (9, memory == "1MB")
            expanded.append(root.run.expanded)
    assert expanded[1] < 1.5 * expanded[0]


@pytest.mark.usefixtures("forgetful")
def test_they_agree_with_the_reference_in_a_memory_of_ten_nodes(db, new_db, tmp_path, every):
    for seed in every(6, range(36 if db.endswith(".db") else 6)):
        kind = long_model if seed % 2 else random_model
        model = kind(300 + seed, loops=seed % 5 > 0)
        truth = model.bounds()
        with negastore.open(new_db(), model.write(tmp_path / f"{seed}.json")) as store:
            root = store.solve(probe_nodes=0)
            assert (root.low, root.high, root.final) == (*truth["n0"], True)
            assert_sound(model, truth, stored_nodes(store))
            assert store.verify().problems == []


@pytest.mark.usefixtures("forgetful")
def test_they_follow_a_line_that_is_longer_than_memory(new_sqlite, tmp_path, work, monkeypatch):
    monkeypatch.setattr("negastore.search.proving.proof_number_search.FAIR_PASS", 100)
    chain = {f"n{n}": [(f"n{n + 1}", False)] for n in range(30)}
    with negastore.open(new_sqlite(), Model(chain, {"n30": 1}, 1).write(tmp_path / "a.json")) as s:
        assert s.solve(probe_nodes=0).value == 1
    assert work["passes"] == 0


def test_a_resumed_search_goes_by_the_numbers_in_the_store(db, work):
    limits = {"probe_nodes": 0, "max_batches": 1, "workers": 1}
    with negastore.open(db, CONNECT4) as store:
        store.solve(batch_size=2000, memory="1MB", **limits)
        nodes = store.status().nodes
    work.clear()
    with negastore.open(db) as store:
        assert store.solve(batch_size=10, **limits).run.expanded == 10
    assert work["read"] < nodes / 4


def test_what_was_used_last_stays_with_its_edges(monkeypatch, work):
    with negastore.open(":memory:", "tictactoe") as store:
        store.solve(strategy="full")
        graph, cache = store._writer.graph, store._writer.graph._cache

        def edges():
            ws, ids = cache.ws, cache.ws.nodes["id"]
            fan = ws.fan(linked := np.flatnonzero(ws.nodes["flags"][: ws.count] & LINKED))
            return set(zip(ids[linked[fan.rows]], ids[fan.children], strict=True))

        def having(flag):
            nodes = cache.ws.nodes[: cache.ws.count]
            return set(nodes["id"][nodes["flags"] & flag != 0])

        everything, wanted = edges(), np.array([1, 2, 9, 30])
        monkeypatch.setattr(Cache, "crowded", True)
        graph.make_room()
        graph.edges(graph.load(wanted))
        graph.make_room()
        work.clear()
        graph.edges(graph.load(wanted))
        assert (work["read"], 50 < cache.ws.count < len(graph) / 2) == (0, True)
        linked, surrounded = having(LINKED), having(ALL_PARENTS)
        assert edges() == {edge for edge in everything if edge[0] in linked}
        assert surrounded
        assert all(parent in linked for parent, child in everything if child in surrounded)


def test_a_resumed_run_stops_looking_for_new_keys_and_a_short_one_reads_few(db, work):
    def resume(**limits):
        work.clear()
        with negastore.open(db, CONNECT4) as store:
            store.solve(strategy="full", max_batches=1, workers=1, **limits)
            return store.status().nodes

    first = resume(batch_size=3000)
    resume(batch_size=10)
    assert work["scanned"] < first / 10
    added = resume(batch_size=15_000) - first
    assert work["vain"] < added / 4
    with negastore.open(db) as store:
        assert store.verify().problems == []


@pytest.mark.usefixtures("trusting")
def test_deepening_forgets_all_but_the_line_in_hand(new_sqlite, monkeypatch, every):
    monkeypatch.setattr(deepening, "MEMORY_SHARE", 0)
    forgotten, make_room = [], deepening.Deepening._make_room

    def watched(search):
        before = len(search._horizons)
        make_room(search)
        assert len(search._horizons) <= 5 * len(search._walked)
        forgotten.append(before - len(search._horizons))

    monkeypatch.setattr(deepening.Deepening, "_make_room", watched)
    for seed in every(4, range(20)):
        game = game_of(seed)
        distances = game.model.distances()
        longest = max(distances, key=distances.get)
        with negastore.open(new_sqlite(), game) as store:
            store.solve(longest, shortest=True, probe_nodes=2, proof_nodes=0, workers=2)
            assert_shortest(store, game.model, longest)
            assert_distances(store, game.model)
    assert max(forgotten) > 2
