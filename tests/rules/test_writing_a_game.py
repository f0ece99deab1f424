"""The examples in the manual's pages on games."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import negastore
from negastore.rules import registry
from tests import commands
from tests.games.walking import negamax
from tests.rules.compiled.games import Kalah

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = DOCS.with_name("examples")
NEGASTORE = Path(sys.executable).with_name("negastore")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def run(lines, folder):
    for line in lines.splitlines():
        commands.run(*shlex.split(line)[1:], cwd=folder)


def test_the_plain_game(tmp_path):
    game, script, *_ = blocks("writing-a-game.md", "python")
    (tmp_path / "my_game.py").write_text(game)
    first, rest = blocks("writing-a-game.md", "sh")[0].split("\n", 1)
    subprocess.run([NEGASTORE, *shlex.split(first)[1:]], cwd=tmp_path, check=True)
    run(rest, tmp_path)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    with negastore.open(tmp_path / "big.db", f"{tmp_path}/my_game.py:Nim:heaps=1,3,5,7") as store:
        assert store.query().value == -1  # 1 ^ 3 ^ 5 ^ 7 is 0


def test_the_compiled_class(tmp_path):
    source = (EXAMPLES / "kalah.py").read_text()
    (tmp_path / "kalah.py").write_text(source)
    run("negastore solve kalah.db --game kalah.py:Kalah:pits=3", tmp_path)
    (tmp_path / "kalah.py").write_text(source.replace("@negastore.compiled", ""))
    game = f"{tmp_path}/kalah.py:Kalah:pits=3"
    with negastore.open(tmp_path / "kalah.db", game) as store:
        assert store.query().value == negamax(registry.load(Kalah(pits=3, seeds=2)))[0]


def test_the_compiled_game(tmp_path):
    with negastore.open(tmp_path / "kayles.db", f"{EXAMPLES}/kayles.py:Kayles:pins=15") as store:
        assert store.solve().value == 1
        # Rows of 1, 2, 3 and 4 pins have the nim-values 1, 2, 3 and 1.
        assert store.solve("I.II.III.......").value == -1
        assert store.solve("IIII.II........").value == 1


def test_the_graph_file(tmp_path):
    (tmp_path / "g.json").write_text(blocks("concepts.md", "json")[0])
    with negastore.open(tmp_path / "g.db", tmp_path / "g.json") as store:
        store.solve()
    (tmp_path / "g.json").unlink()
    with negastore.open(tmp_path / "g.db") as store:
        assert (store.query("A").low, store.query("A").high) == (-1, 2)


def test_the_openspiel_commands(tmp_path):
    pytest.importorskip("pyspiel")
    run(blocks("games.md", "sh")[0].replace("solve", "solve --max-batches 2"), tmp_path)
    assert {path.name for path in tmp_path.glob("*.db")} == {"hex.db", "misere.db"}
