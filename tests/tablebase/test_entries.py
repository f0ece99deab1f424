"""Reading a tablebase in bulk, beside the naive reference."""

import csv
import itertools
import math
import os
import random
import runpy
import shutil
from pathlib import Path

import pytest

import negastore
from negastore.tablebase import blocks as format_of_blocks
from negastore.tablebase import entries
from tests import commands
from tests.reference import Model
from tests.tablebase.spilling import Tiered
from tests.test_docs import blocks

EXAMPLES = Path(__file__).parents[2] / "examples"
LINES = "a1 b1 c1, a2 b2 c2, a3 b3 c3, a1 a2 a3, b1 b2 b3, c1 c2 c3, a1 b2 c3, a3 b2 c1"


def rows(chunk):
    def bound(number):
        return math.copysign(math.inf, number) if abs(number) == 2**31 - 1 else number

    arrays = chunk.low, chunk.high, chunk.value, chunk.distance
    return [
        (text, bound(low), bound(high), value, distance)
        for text, low, high, value, distance in zip(chunk.positions, *arrays, strict=True)
    ]


def truth(model, names):
    bounds, values, distances = model.bounds(), model.results(), model.distances()
    return [(name, *bounds[name], values[name], distances.get(name, -1)) for name in names]


@pytest.fixture
def _small_chunks(monkeypatch):
    monkeypatch.setattr(format_of_blocks, "MOST_POSITIONS", 2)
    monkeypatch.setattr(entries, "BLOCKS_A_CHUNK", 2)


@pytest.mark.usefixtures("_small_chunks", "trusting")
@pytest.mark.parametrize("seed", [1, 4])
def test_entries_and_look_ups(db, seed):
    model = (game := Tiered(seed, True)).model
    names = sorted(model.reachable())
    wanted = truth(model, [name for name in names if name in model.moves])
    with negastore.open(db, game) as store:
        store.solve_many([wanted[-1][0], "n0"], strategy="tablebase")
        for value, distance in itertools.product([None, -1, 0, 1, 2**70], [None, -1, 1, 2]):
            chunks = [*store.entries(value=value, distance=distance)]
            assert all(len(chunk) and chunk.found.all() for chunk in chunks)
            assert sorted(row for chunk in chunks for row in rows(chunk)) == [
                row for row in wanted if value in (None, row[3]) and distance in (None, row[4])
            ]
        for chunk in store.entries():
            assert rows(store.lookup(chunk.objects)) == rows(chunk)
        assert rows(found := store.lookup(names * 2)) == truth(model, names * 2)
        assert found.found.all()
        assert rows(store.lookup([])) == []


def test_look_ups_turn_positions_and_say_which_are_not_held(new_sqlite):
    with negastore.open(new_sqlite(), "connect4:width=4,height=3") as store:
        for read in (store.entries, lambda: store.lookup([""])):
            with pytest.raises(negastore.InputError, match="no tablebase"):
                read()
        store.solve("1414", strategy="tablebase")
        texts = ["14142", "41413", "22", "14142233", "1414232"]
        found, answers = store.lookup(texts), store.query_many(texts)
        assert found.found.tolist() == [True, True, False, True, True]
        assert rows(found) == [
            (text, a.low, a.high, a.value or 0, -1 if a.distance is None else a.distance)
            for text, a in zip(texts, answers, strict=True)
        ]
        assert (found.objects[1] == store.parse("41413")).all()
        for chunk in store.entries(value=0):
            assert rows(store.lookup(chunk.positions[:20])) == rows(chunk)[:20]
        with pytest.raises(negastore.InputError, match="Position 2"):
            store.lookup(["1", "9"])
        with pytest.raises(negastore.InputError, match="value must be a whole number"):
            store.entries(value="win")


def test_a_store_that_is_replaced_meanwhile_is_not_read_on(new_sqlite):
    def built(position):
        with negastore.open(db := new_sqlite(), "tictactoe") as store:
            store.solve(position, strategy="tablebase")
        return db

    with negastore.open(db := built("b2"), readonly=True) as store:
        next(chunks := store.entries())
        for path in Path(db).parent.glob(f"{Path(db).name}*"):
            path.unlink()
        os.rename(built("a1"), db)
        with pytest.raises(negastore.InputError, match="replaced"):
            next(chunks)


@pytest.mark.usefixtures("_small_chunks")
def test_exports_of_some_entries(new_sqlite, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    moves = {"n0": ["a", "b", "c"], "a": ["a"], "b": ["lost"], "c": ["b"]}
    model = Model(
        {name: [(to, False) for to in some] for name, some in moves.items()}, {"lost": -3}
    )
    with negastore.open(db := new_sqlite(), model.write(tmp_path / "graph.json")) as store:
        store.solve(strategy="tablebase")
        file = tmp_path / "all.parquet"
        assert store.export(file, of="tablebase") == 4
        assert {tuple(row.values()) for row in parquet.read_table(file).to_pylist()} == {
            ("n0", 3, None, 3, 3), ("a", None, None, 0, None), ("b", 3, 3, 3, 1),
            ("c", -3, -3, -3, 2),
        }  # fmt: skip
        assert (
            store.export(file, of="tablebase", distance=9) == parquet.read_table(file).num_rows == 0
        )
        with pytest.raises(negastore.InputError, match="Add --of tablebase"):
            store.export(file, value=0)
    file = tmp_path / "lost.csv"
    commands.run("export", db, file, "--of", "tablebase", "--value", -3, "--distance", 2)
    assert [*csv.reader(file.read_text().splitlines())][1:] == [["c", "-3", "-3", "-3", "2"]]


def test_sizes_mention_the_entries(new_sqlite):
    with negastore.open(db := new_sqlite(), "tictactoe") as store:
        store.solve(strategy="tablebase")
        store.solve("a1 b1", progress=(reports := []).append)
    assert reports[-1].entries == 627
    for command in (["status", db], ["verify", db], ["copy", db, new_sqlite()]):
        assert "627 positions in tablebases" in commands.run(*command).stdout


def test_the_manuals_longest_wins(tmp_path, monkeypatch, caplog):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/tablebases.md", "python")[0], {})
    assert caplog.messages == []  # so the example compiles


@pytest.mark.slow
def test_the_manuals_zugzwangs(tmp_path, monkeypatch):
    """As in the textbooks, the king must leave the queening square."""
    pytest.importorskip("chess")
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/tablebases.md", "python")[1], names := {})
    found = {board.epd() for board in names["zugzwangs"]}
    assert found == {f"3k4/3P4/{rank}/8/8/8/8/8 b - -" for rank in ("2K5", "4K3")}


def test_gobblers_plays_as_stacks_of_pieces_do():
    game, chance = runpy.run_path(EXAMPLES / "gobblers.py")["Gobblers"](), random.Random(0)
    lines = [line.split() for line in LINES.split(",")]
    uncovered = 0
    for _ in range(60):
        stacks = {cell: [] for line in lines for cell in line}
        position, player, hands = game.start(), 0, [[0, 0, 1, 1, 2, 2] for _ in range(2)]
        while True:
            tops = {cell: stack[-1] for cell, stack in stacks.items() if stack}
            owners = [{tops.get(cell, [None])[0] for cell in line} for line in lines]
            value = 1 if {player} in owners else -1 if {1 - player} in owners else None
            assert {game.value(one) for one in [position, *game.symmetries(position)]} == {value}
            if value is not None:
                uncovered += value == 1
                break
            own = [(size, cell) for cell, (owner, size) in tops.items() if owner == player]
            legal = {
                "SML"[size] + f"{source}-" * bool(source) + target: (size, source, target)
                for size, source in own + [(size, None) for size in hands[player]]
                for target in stacks
                if tops.get(target, (0, -1))[1] < size
            }
            moves = {game.move_name(move): move for move in game.moves(position)}
            assert moves.keys() == legal.keys()
            size, source, target = legal[name := chance.choice(sorted(legal))]
            stacks[source].pop() if source else hands[player].remove(size)
            stacks[target].append((player, size))
            position, player = game.play(position, moves[name]), 1 - player
            assert game.tier(position) == sum(map(len, stacks.values()))
    assert uncovered
