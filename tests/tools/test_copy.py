"""Copies, and new keys for a store that has met a collision."""

import itertools
import os
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

import negastore
from negastore.db import cloning, schema
from negastore.games.graph_file import game as graph
from negastore.rules import seeded
from tests.faults import stores
from tests.faults.injection import faults
from tests.reference import random_model, stored_nodes

GAME = "connect4:width=4,height=3"

SAMPLE = "SELECT state FROM positions WHERE expanded ORDER BY visits DESC, key LIMIT 25"


def everything(db):
    """Every table, as negastore reads it, but for the times, which the databases print apart."""
    with negastore.open(db, readonly=True) as store:
        tables = {}
        for name, table in schema.metadata.tables.items():
            columns = ", ".join(c.name for c in table.c if not c.name.endswith("_at"))
            order = ", ".join(table.primary_key.columns.keys())
            tables[name] = list(store.sql(f"SELECT {columns} FROM {name} ORDER BY {order}"))
        return tables, store.history(), store.status().runs


def half_done(db):
    with negastore.open(db, GAME) as store:
        store.uct(playouts=300)
        store.solve("1 1", probe_nodes=20, batch_size=5, max_batches=2)
        store.solve(strategy="full", batch_size=100, max_batches=3)


def test_a_round_trip_keeps_every_row_and_can_resume(new_sqlite, new_postgres, monkeypatch):
    monkeypatch.setattr(cloning, "ROWS_A_PAGE", 100)
    monkeypatch.setattr(cloning, "RECORDS_A_PAGE", 2)
    places = [new_sqlite(), new_postgres(), new_postgres(), new_sqlite(), new_sqlite()]
    half_done(places[0])
    original = everything(places[0])
    for source, target in pairwise(places):
        negastore.copy(source, target)
        assert everything(target) == original
    for db in (places[0], places[2]):
        with negastore.open(db) as store:
            store.solve(strategy="full")
            assert store.verify(deep=True).ok
    assert stores.contents(places[0]) == stores.contents(places[2])


def test_a_copy_is_a_snapshot_while_batches_commit(new_db, new_sqlite, monkeypatch):
    half_done(source := new_db())
    before, clone = everything(source), cloning._clone_by_node

    def clone_after_a_batch(*arguments):
        store.solve(strategy="full", batch_size=50, max_batches=1)
        clone(*arguments)

    monkeypatch.setattr(cloning, "_clone_by_node", clone_after_a_batch)
    with negastore.open(source) as store:
        negastore.copy(source, target := new_sqlite())
    assert everything(target) == before != everything(source)


def test_a_copy_never_overwrites(new_db, tmp_path):
    source, target = new_db(), new_db()
    negastore.open(source, "tictactoe").close()
    negastore.open(target, "number").close()
    (notes := tmp_path / "notes.txt").write_text("Dear diary")
    for place in (source, target, notes):
        with pytest.raises(negastore.InputError, match="never overwrites"):
            negastore.copy(source, place)
    assert notes.read_text() == "Dear diary"
    negastore.open(target, "number").close()


def test_a_copy_that_fails_at_any_step_is_whole_or_absent(new_db, new_sqlite, every):
    with negastore.open(source := new_sqlite(), "tictactoe") as store:
        store.solve(strategy="full", batch_size=5, max_batches=1)
    target, absent = new_db(), 0
    for fault in faults(at_least=50, steps=every(5, itertools.count())):
        with suppress(negastore.StorageError), fault.armed():
            negastore.copy(source, target)
        try:
            negastore.open(target).close()
        except negastore.InputError:
            absent += 1
        else:
            assert stores.contents(target) == stores.contents(source)
            target = new_db()
    assert absent >= 9


@pytest.mark.parametrize("game", ["tictactoe", GAME, "go:width=2,height=2"])
def test_new_keys_change_no_answer(new_db, new_sqlite, game):
    def answer(position):
        moves = [(m.move, m.low, m.high, m.visits, m.mean) for m in position.moves]
        return position.low, position.high, position.final, position.visits, position.mean, moves

    with negastore.open(source := new_sqlite(), game) as old:
        old.uct(playouts=200)
        old.solve(strategy="full", batch_size=20, max_batches=2)
        negastore.copy(source, target := new_db(), zobrist_seed=2**64 - 1)
        with negastore.open(target, game) as new:
            assert new.verify().problems == []
            sample = old.query_many(row["state"] for row in old.sql(SAMPLE))
            assert sample
            for position in sample:
                rekeyed = new.query(position.position)
                assert answer(rekeyed) == answer(position)
                assert rekeyed.key != position.key or position.key == 0
            assert new.solve(strategy="full").value == old.solve(strategy="full").value
            assert new.status().nodes == old.status().nodes
            assert new.verify().problems == []


@pytest.fixture
def narrow_keys(monkeypatch):
    """Graph files get keys of eight bits under the seeds 0 and 9."""

    def keys(names, seed):
        return seeded.byte_keys(names, seed) & np.uint64(255 if seed in (0, 9) else 2**64 - 1)

    monkeypatch.setattr(graph, "byte_keys", keys)


@pytest.mark.usefixtures("narrow_keys")
@pytest.mark.parametrize("batches_a_run", [None, 1])
def test_a_collision_is_reported_and_new_keys_cure_it(new_db, tmp_path, batches_a_run):
    """With one batch a run, the position that has the key must come from the database."""
    model, db = random_model(8, 200), new_db()
    game = model.write(tmp_path / "game.json")

    def solve():
        for _ in model.moves:
            with negastore.open(db, game) as store:
                store.solve(strategy="full", batch_size=2, max_batches=batches_a_run, workers=1)

    with pytest.raises(negastore.CollisionError, match=r"'\w+' and '\w+'.*--zobrist-seed 1"):
        solve()
    assert stores.problems(db) == []
    negastore.copy(db, cured := new_db(), zobrist_seed=1)
    with negastore.open(cured, game) as store:
        assert store.status().batches > 0
        store.solve(strategy="full")
        bounds = {name: row["bounds"] for name, row in stored_nodes(store).items()}
    assert bounds == {name: b for name, b in model.bounds().items() if name in model.reachable()}

    with pytest.raises(negastore.CollisionError, match="Try another seed"):
        negastore.copy(cured, clashing := new_db(), zobrist_seed=9)
    with pytest.raises(negastore.InputError, match="There is no store"):
        negastore.open(clashing)


@pytest.mark.parametrize("game", ["chess", "external"])
def test_fixed_keys_cannot_be_changed(new_sqlite, game):
    if game == "chess":
        pytest.importorskip("chess")
    negastore.open(source := new_sqlite(), game).close()
    with pytest.raises(negastore.InputError, match="are fixed"):
        negastore.copy(source, target := new_sqlite(), zobrist_seed=1)
    assert not os.path.exists(target)
