"""`think` works out what a store lacks, truly, and leaves the store as it was."""

import json
from pathlib import Path

import pytest

import negastore
from tests.commands import run, run_json
from tests.faults import stores
from tests.reference import Model, long_model
from tests.slow import slow

AMPLE = "2m"


@pytest.mark.parametrize("seed", [*range(6), *map(slow, range(6, 12))])
def test_thoughts_are_true_and_their_lines_end(new_sqlite, tmp_path, seed):
    model = long_model(seed, loops=seed % 3 > 0, max_value=[1, 3][seed % 2])
    bounds, values, distances = model.bounds(), model.results(), model.distances()
    with negastore.open(db := new_sqlite(), model.write(tmp_path / "graph.json")) as store:
        store.solve("n9", proof_nodes=0)
        store.uct("n2", playouts=20)
        if seed % 4 < 2:
            store.solve("n12", strategy="tablebase")
    with negastore.open(db, readonly=True) as store:
        for name in ("n5", "n2", "n0", "n9"):
            line, node, sign = store.line(name, think=AMPLE), name, 1
            assert line.moves
            for move in line.moves:
                assert (move.position, move.same_player) in model.moves[node]
                sign *= 1 if move.same_player else -1
                node = move.position
                assert sign * values[node] == values[name]
            assert line.end == "terminal" or (line.end == "loop" and values[name] <= 0)

            found = store.query(name, think=AMPLE)
            assert (found.low, found.high, found.value) == (*bounds[name], values[name])
            assert found.distance == distances.get(name) or (
                found.distance is None and model.max_value > 1
            )
            assert found.best_by == "proof"
            assert len(found.moves) == len(model.moves[name])
            for move in found.moves:
                low, high = bounds[move.position]
                same = (move.position, True) in model.moves[name]
                assert (move.low, move.high) == ((low, high) if same else (-high, -low))
                if move.move == found.best_move:
                    assert move.final
                    assert max(move.low, min(0, move.high)) == found.value


def test_it_uses_bounds_that_are_stored_further_down(db):
    """No search could find this win, so it is forged. Each reply to the centre leads to one."""
    with negastore.open(db, "connect4:width=9,height=7") as store:
        store.solve_many([f"5{reply}" for reply in range(1, 6)], max_time=0)
    stores.execute(db, "UPDATE ns_node SET low = 1")
    with negastore.open(db, readonly=True) as store:
        assert (store.status().nodes, store.query().low) == (5, -1)
        found = store.query(think=AMPLE, progress=lambda seen: seen.probed == 0)
        assert (found.value, found.best_move) == (1, "5")


def test_it_uses_a_tablebase_that_lies_further_down(db, tmp_path):
    ring = {f"r{n}": [(f"r{(n + 1) % 120}", False)] for n in range(120)}
    way = {f"n{n}": [(f"n{n + 1}", False)] for n in range(5)} | {"n5": [("r7", False)]}
    file = Model(way | ring, {}, max_value=1).write(tmp_path / "ring.json")
    with negastore.open(db, file) as store:
        store.solve("r0", strategy="tablebase")
    with negastore.open(db, readonly=True) as store:
        seen = []
        found = store.query(think=AMPLE, progress=seen.append)
        assert 0 < max(progress.nodes for progress in seen) < 10
        assert (found.final, found.value, found.best_move) == (True, 0, "n1")
        remove(db)
        negastore.open(db, file).close()
        assert store.query("r7", think=AMPLE).best_move == "r8"


def test_it_writes_nothing_and_works_beside_a_writer(db):
    with negastore.open(db, "connect4:width=5,height=4") as writer:
        writer.solve("33", max_batches=1)
        before = writer.status()
        with negastore.open(db, readonly=True) as store:
            thought = store.query("1212", think=AMPLE)
            assert (thought.stored, thought.final, store.query("1212").final) == (
                False,
                True,
                False,
            )
            assert store.query_many(["1212"], think=AMPLE) == [thought]
            assert store.line("1212", think=AMPLE).end == "terminal"
        assert writer.status() == before
        assert writer.solve("1212").value == thought.value


def test_it_ends_at_its_time_or_when_told_and_leaves_no_files(new_sqlite, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with negastore.open(new_sqlite(), "mnk:m=9,n=9,k=5") as store:
        assert not store.query(think=0.1).final
        assert not store.query(think="1h", progress=lambda seen: seen.seconds < 0.2).final
        assert store.line(think="1h", max_time=0.1).end == "unknown"
        assert list(scratch.iterdir())
    assert not list(scratch.iterdir())


def test_a_mate_is_found_with_its_length(new_sqlite):
    pytest.importorskip("chess")
    with negastore.open(new_sqlite(), "chess") as store:
        ladder = "7k/8/8/8/8/8/R7/1R4K1 w"
        assert [move.distance for move in store.line(ladder, think=AMPLE).moves] == [3, 2, 1]


def test_the_commands(new_sqlite):
    run("solve", db := new_sqlite(), "--game", "tictactoe", "--position", "a1 b2 c3")
    stored = Path(db).read_bytes()
    asked = db, "--position", "a1 b1", "--think", AMPLE
    assert [found["value"] for found in run_json("query", *asked)] == [1]
    assert "worked out just now" in run("query", *asked).stdout
    assert json.loads(run("line", *asked, "--json").stdout)["end"] == "terminal"
    assert "Cannot read the time" in run("query", db, "--think", "soon", status=2).stderr
    assert Path(db).read_bytes() == stored


def test_a_store_without_rules_cannot_think(new_sqlite):
    with negastore.open(new_sqlite(), "external") as store, pytest.raises(negastore.InputError):
        store.query(key=1, think=1)


def remove(db):
    if "://" in db:
        stores.execute(db, f"DROP SCHEMA {db.rpartition('=')[2]} CASCADE")
    for file in [] if "://" in db else Path(db).parent.glob(f"{Path(db).name}*"):
        file.unlink()


def test_a_reader_forgets_the_tablebase_of_a_store_that_is_made_again(db):
    def make(position):
        with negastore.open(db, "tictactoe") as store:
            return store.solve(position, strategy="tablebase").moves[0].position

    first = make("a1 b1")
    with negastore.open(db, readonly=True) as reader:
        assert reader.query(f"{first} c3").final
        remove(db)
        deeper = f"{make('b2 a1')} c3"
        with negastore.open(db, readonly=True) as fresh:
            assert reader.query(deeper) == fresh.query(deeper)


def test_a_reader_follows_a_store_that_is_made_again_but_not_for_another_game(db):
    def make(game, position):
        with negastore.open(db, game) as store:
            store.solve(position)

    make("tictactoe", "a1")
    with negastore.open(db, readonly=True) as reader:
        assert [root.position for root in reader.status().roots] == ["a1"]
        remove(db)
        make("tictactoe", "b2")
        assert [root.position for root in reader.status().roots] == ["b2"]
        remove(db)
        make("number", None)
        with pytest.raises(negastore.StorageError, match="another game"):
            reader.query()
