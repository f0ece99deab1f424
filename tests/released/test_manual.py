"""The examples of each release's manual, as they stood, still work."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import negastore
from negastore.cli.app import app
from tests import commands
from tests.released.observe import OWN
from tests.released.record import records

FIRST = Path(__file__).parent / "1.0.0"
BRIEFLY = ["--max-batches", "1", "--batch-size", "200"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language, manual=FIRST):
    found = re.findall(rf"```{language}\n(.*?)```", (manual / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def run(*examples, briefly=()):
    """The outputs of the examples' commands. Those that name a word of `briefly` stop early."""
    outputs = []
    for line in "".join(examples).splitlines():
        words = shlex.split(line, comments=True)[1:]
        outputs.append(commands.run(*words, *BRIEFLY * any(w in words for w in briefly)).stdout)
    return outputs


each_release = pytest.mark.parametrize("manual", records(), ids=lambda folder: folder.name)


@each_release
@pytest.mark.parametrize("page", ["README.md", "python.md", "own-engine.md"])
def test_python(manual, page):
    examples, names = blocks(page, "python", manual), {"__name__": "example"}
    assert "assert" in "".join(examples)
    for example in examples:
        exec(example, names)


@each_release
def test_every_command_line_is_still_understood(manual):
    text = "".join(page.read_text("utf-8") for page in manual.glob("*.md")).replace("\\\n", " ")
    lines = re.findall(r"^negastore (.*?)(?: [|&>].*)?$", text, re.MULTILINE)
    assert len(lines) > 20
    known = typer.main.get_command(app).commands
    for name, *words in (shlex.split(line, comments=True) for line in lines):
        known[name].make_context(name, words)


@each_release
def test_sql_recipes(manual, db):
    with negastore.open(db, "tictactoe") as store:
        store.solve(strategy="full")
        counts, moves, line, puzzles, growth = (
            list(store.sql(recipe)) for recipe in blocks("sql.md", "sql", manual)
        )
    assert sum(row["positions"] for row in counts) == growth[-1]["nodes"] == 765
    assert [(row["low"], row["high"]) for row in moves] == [(0, 0)] * 3
    assert [row["value"] for row in line] == [0] * 10
    assert [row["moves"] > 1 for row in puzzles] == [True] * 5


# The first release's examples, with what they must give.


def test_the_readme_and_looking_after_its_store():
    pytest.importorskip("pyarrow")
    first, _, others = blocks("README.md", "sh")
    solved, *_ = run(first.split("&& ")[-1], others, briefly=["uct", "--position"])
    assert "The first player wins.\nBounds [1, 1], final. Best move 4, by proof." in solved
    assert "Key 56e4398a98f8a0fd." in solved
    _, _, backups, rekeying, exports = blocks("reliability.md", "sh")
    run(backups.splitlines(keepends=True)[0], rekeying, exports)
    for copy in ("backup.db", "rekeyed.db"):
        with negastore.open(copy) as store:
            assert (store.query().value, store.query().best_move) == (1, "4")
    assert "56e4398a98f8a0fd" in Path("positions.csv").read_text()
    assert Path("near.dot").read_text().startswith("digraph")


def test_a_plain_class():
    game, script, _ = blocks("writing-a-game.md", "python")
    Path("my_game.py").write_text(game)
    run(blocks("writing-a-game.md", "sh")[0])
    subprocess.run([sys.executable, "-c", script], check=True)
    with negastore.open("big.db", "my_game.py:Nim:heaps=1,3,5,7") as store:
        assert store.query().value == -1  # 1 ^ 3 ^ 5 ^ 7 is 0


def test_a_compiled_game():
    Path("kayles.py").write_text(blocks("writing-a-game.md", "python")[2])
    (solved,) = run(blocks("writing-a-game.md", "sh")[1].rstrip() + " --json")
    assert (json.loads(solved)["value"], json.loads(solved)["key"]) == (1, kayles_key(15))


def kayles_key(pins):
    key = 0
    for entry in negastore.zobrist_table(pins):
        key ^= int(entry)
    return f"{key:016x}"


@pytest.mark.parametrize("page", ["concepts.md", "games.md"])
def test_a_graph_file(page):
    Path("loop.json").write_text(blocks(page, "json")[0])
    with negastore.open("loop.db", "loop.json") as store:
        root = store.solve()
        assert (root.low, root.high, root.value) == (-1, 2, 0)


def test_the_json_of_a_position():
    (then,) = map(json.loads, blocks("commands.md", "json"))
    with negastore.open("number.db", "number") as store:
        store.solve()
        now = store.query().as_json()
    for new, old in zip([now, *now.pop("moves")], [then, *then.pop("moves")], strict=True):
        assert old.items() <= new.items()


def test_go():
    shutil.copy(OWN / "corner.sgf", ".")
    small, _, problem = run(*blocks("go.md", "sh"), briefly=["uct"])
    assert "Bounds [9, 9], final." in small
    assert "White's group: dead\nBest for Black: B18" in problem
    assert ";B[bb]" in Path("solution.sgf").read_text()


def test_chess_and_openspiel():
    pytest.importorskip("chess")
    pytest.importorskip("pyspiel")
    run(*blocks("games.md", "sh"), briefly=["solve"])
    for db in ("krk.db", "hex.db", "misere.db"):
        with negastore.open(db) as store:
            assert store.status().nodes > 1
            assert store.verify().ok
