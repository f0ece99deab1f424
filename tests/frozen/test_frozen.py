"""Stores written by every released format still upgrade, verify and resume, on both databases."""

from pathlib import Path

import pytest

import negastore
from negastore.db.schema import REVISION
from tests.frozen import freeze
from tests.frozen.thaw import FOLDER, thaw

FORMATS = sorted(folder.name for folder in FOLDER.glob("[0-9]*"))
ONGOING = "SELECT count(*) AS positions FROM positions WHERE NOT terminal"


def frozen(name):
    """Runs a test on that `store` of each format that has one."""
    held = [revision for revision in FORMATS if (FOLDER / revision / f"{name}.db.gz").exists()]
    assert held
    return pytest.mark.parametrize("store", [(r, name) for r in held], ids=held, indirect=True)


@pytest.fixture
def store(request, tmp_path, db):
    revision, name = request.param
    thaw(revision, name, db, tmp_path)
    assert negastore.upgrade(db) == (revision, REVISION)
    with negastore.open(db, freeze.NIM if name == "own_class" else None) as store:
        assert store.verify(deep=True).problems == []
        yield store


def test_the_current_format_is_frozen():
    names = {file.name.removesuffix(".db.gz") for file in (FOLDER / REVISION).iterdir()}
    assert names == {work.__name__ for work in freeze.STORES}


@frozen("connect4")
def test_a_proof_and_uct_resume(store):
    assert (store.query().visits, store.query().final) == (300, False)
    assert store.uct(playouts=400).visits == 400
    assert store.solve().value == 0
    assert store.verify().problems == []


@frozen("go")
def test_a_full_solve_with_loops_resumes(store):
    assert store.query("B1 A2 A1").final
    root = store.solve(strategy="full")
    assert (root.low, root.high, root.final) == (-6, 6, True)
    assert store.verify().problems == []


@frozen("external")
def test_an_external_store_goes_on(store):
    assert (store.get(1).low, store.get(1).visits, store.frontier(1)) == (-2, 1, [3])
    with store.batch() as batch:
        batch.retract(3)
        batch.terminal(3, 2)
    assert (store.get(1).value, store.get(2**64 - 1).value) == (2, -2)


def results(store, positions):
    return [(found.value, found.distance) for found in store.query_many(positions)]


@frozen("tablebases")
def test_a_tablebase_is_read_and_another_is_finished(store, request, tmp_path, caplog):
    below, beside = ["22", "2213", "221344", "2221"], ["", "1", "1414", "14232"]
    with negastore.open(":memory:", store.status().game) as plain:
        plain.solve(strategy="full")
        wanted, (count,) = results(plain, below + beside), plain.sql(ONGOING)
    (whole,) = store.status().tablebases
    (census,) = store.sql("SELECT sum(positions) AS positions FROM census")
    assert (whole.position, whole.positions) == ("22", census["positions"])
    assert results(store, below + beside[:1]) == [*wanted[:4], (None, None)]

    store.solve(strategy="tablebase")
    assert results(store, below + beside) == wanted
    sizes = [tablebase.positions for tablebase in store.status().tablebases]
    assert sum(sizes) == count["positions"]
    assert store.verify().problems == []
    assert ("An earlier release began" in caplog.text) == ("0002" in request.node.name)
    negastore.copy(store, reseeded := tmp_path / "reseeded.db", zobrist_seed=9)
    with negastore.open(reseeded) as copied:
        assert results(copied, below + beside) == wanted
        assert copied.verify().problems == []


@frozen("distances")
def test_distances_are_read_and_a_search_for_one_resumes(store):
    assert results(store, ["a1 b1 c3 b2", "b2 a2"]) == [(0, None), (1, 5)]
    assert results(store, ["a1 b1 c3 b2 a2"]) == [(1, 1)]
    assert [move.distance for move in store.line("b2 a2").moves] == [5, 4, 3, 2, 1]
    assert store.query("a1 c1").distance is None
    assert store.solve("a1 c1", shortest=True).distance == 5
    assert store.verify(deep=True).problems == []


@frozen("priors")
def test_an_evaluators_search_resumes_and_no_others(store):
    root = store.query()
    assert (root.visits, [move.prior for move in root.moves]) == (50, [0.5, *[0.125] * 4])
    with pytest.raises(negastore.InputError, match=r"freeze\.py:leftmost"):
        store.uct(playouts=80)
    assert store.uct(playouts=80, evaluator=freeze.leftmost).visits == 80
    assert store.verify().problems == []


@frozen("own_class")
def test_a_users_rules_are_known_again_with_their_tiers_and_kept_results(store, db, tmp_path):
    assert list(store.sql("SELECT 1 FROM ns_kept"))
    assert results(store, ["(3, 0, 1, 0, 2)", "(0, 0, 0, 1, 1)"]) == [(-1, 6), (-1, 2)]
    assert store.solve("(2, 4, 5, 6, 7)").value == store.query().value == 1
    assert store.verify(deep=True).problems == []
    source = Path(freeze.NIM.removesuffix(":Nim")).read_text("utf-8")
    (tmp_path / "nim.py").write_text(source.replace("else -1", "else 1"), "utf-8")
    store.close()
    with pytest.raises(negastore.InputError, match="value"):
        negastore.open(db, f"{tmp_path}/nim.py:Nim")
