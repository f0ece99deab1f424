"""The README's game, and the tutorial that goes on with it, as a new user would type them."""

import csv
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests import commands
from tests.slow import slow
from tests.test_docs import blocks


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def typed(lines):
    """What each command prints, other than those that wait for a person."""
    printed = []
    for program, *words in (shlex.split(line, comments=True) for line in lines.splitlines()):
        if program == "python":
            printed.append(subprocess.check_output([sys.executable, "-I", "-S", *words], text=True))
        elif ">" in words:
            Path(words[-1]).write_text(commands.run(*words[:-2]).stdout)
        elif words[0] not in ("play", "serve"):
            printed.append(commands.run(*words).stdout)
    return printed


def test_the_readmes_game_has_thirty_lines_and_is_solved_and_certified():
    game = blocks("README.md", "python")[0]
    assert len([line for line in game.splitlines() if line]) <= 30
    Path("domineering.py").write_text(game, "utf-8")
    solved, _, checked = typed(blocks("README.md", "sh")[2])
    assert "Bounds [-1, -1], final." in solved
    assert "PROVED: the value is -1" in checked


@pytest.mark.parametrize(("size", "plies"), [(4, 7), slow(5, 11)])
def test_the_tutorial_on_smaller_boards(size, plies):
    game, more = (blocks(page, "python")[0] for page in ("README.md", "docs/tutorial.md"))
    Path("domineering.py").write_text(game + more.partition("\n")[2], "utf-8")
    lines = "".join(blocks("docs/tutorial.md", "sh"))
    lines = lines.replace("--distance 11", f"--distance {plies}")
    lines = re.sub(r"(t5\.db .*:Domineering)", rf"\1:size={size}", lines)
    printed = typed(lines.replace("size=7", "size=4").replace("size=6", "size=4"))
    assert ["Bounds [1, 1], final." in text for text in printed[:5]] == [True] * 5
    with Path("longest.csv").open(encoding="utf-8") as file:
        assert {row["distance"] for row in csv.DictReader(file)} == {str(plies)}
    assert "PROVED: the value is 1" in printed[-1]
