"""Stores written by every released format still upgrade, verify and resume."""

import gzip
from pathlib import Path

import pytest

import negastore
from negastore.db.schema import REVISION

FORMATS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def thaw(request, tmp_path, db):
    def thawed(name):
        path = tmp_path / f"{name}.db"
        path.write_bytes(gzip.decompress((request.param / f"{name}.db.gz").read_bytes()))
        assert negastore.upgrade(path) == (request.param.name, REVISION)
        negastore.copy(path, db)
        with negastore.open(db, readonly=True) as store:
            assert store.verify(deep=True).problems == []
        return negastore.open(db)

    return thawed


def test_the_current_format_is_frozen():
    assert FORMATS[-1].name == REVISION


def test_a_proof_and_uct_resume(thaw):
    with thaw("connect4") as store:
        assert (store.query().visits, store.query().final) == (300, False)
        assert store.uct(playouts=400).visits == 400
        assert store.solve().value == 0
        assert store.verify().problems == []


def test_a_full_solve_with_loops_resumes(thaw):
    with thaw("go") as store:
        assert store.query("B1 A2 A1").final
        root = store.solve(strategy="full")
        assert (root.low, root.high, root.final) == (-6, 6, True)
        assert store.verify().problems == []


def test_an_external_store_goes_on(thaw):
    with thaw("external") as store:
        assert (store.get(1).low, store.get(1).visits, store.frontier(1)) == (-2, 1, [3])
        with store.batch() as batch:
            batch.retract(3)
            batch.terminal(3, 2)
        assert (store.get(1).value, store.get(2**64 - 1).value) == (2, -2)
