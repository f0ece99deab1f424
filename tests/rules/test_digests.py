"""What counts as a change to the code and data of a user's rules, and what does not."""

import json
import os
import subprocess
import sys

import pytest

from negastore.rules import registry
from negastore.rules.checks.digest import changes

HELPER = """
LIMIT = 3

def takes(count):
    return range(1, min(count, LIMIT) + 1)

def unused():
    return 1
"""

GAME = '''
import dataclasses, enum, functools, operator, re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

import negastore
import digested_helper as helper

WEIGHTS = np.array([1, 2, 3])
ROWS = ["ab", "cd"]
NAMES = ["north"]
RULES = {"grow": lambda n: n + 1, "stay": lambda n: n}
PATTERN = re.compile("a+")
MEMO = {0: 0}
SHOWN = "pile"
calls = 0

class Side(enum.Enum):
    FIRST = 1
    SECOND = 2

@dataclasses.dataclass(frozen=True)
class Extra:
    bonus: int = 0

    def __post_init__(self):
        assert self.bonus < 9

    def __str__(self):
        return "extra"

class State(NamedTuple):
    board: int
    side: Side

    def over(self):
        return self.board <= 0

def scaled(factor):
    def scale(n, offset=0):
        return factor * n + offset
    return scale

TWICE = scaled(2)

@functools.cache
def cached(n):
    return n % 7

class Base:
    def value(self, state):
        return -1 if state.over() else None

class Game(Base):
    max_value, loops, step = 1, False, 1

    def __init__(self):
        self.first, self.blocked, self.seen = 9, frozenset({"x", "y"}), defaultdict(int)
        self.pick = functools.partial(max, 0)

    def start(self):
        return State(self.first, Side.FIRST)

    @functools.cached_property
    def table(self):
        return [4, 5]

    @property
    def reach(self):
        return 40

    def moves(self, state: State) -> list:
        """Every take."""
        global calls
        calls += 1
        self.seen[state.board] += 1
        MEMO[state.board] = len(NAMES) + len(ROWS[0]) + WEIGHTS[0] + TWICE(1) + cached(3)
        assert Extra().bonus < self.table[0] + self.reach and not PATTERN.match("b")
        return [take for take in helper.takes(state.board) if take not in self.blocked]

    def play(self, state, take):
        left = self.pick(RULES["stay"](state.board) - take * self.step)
        return State(left, Side(3 - state.side.value))

    def value(self, state):
        return super().value(state)

    def estimate(self, state):
        return 0.0

    def board(self, state):
        return {"kind": "grid"}

    def draw(self, state):
        return SHOWN
'''

COUNTS = {
    "a method": ("- take * self.step", "- self.step * take", "play"),
    "an inherited method": ("return -1 if", "return 1 if", "value"),
    "a new method": ("def estimate(self, state)", "def same_player(self, *state)", "same_player"),
    "a class attribute": ("1, False, 1", "1, False, 2", "step"),
    "an instance's attribute": ('"x", "y"', '"x", "z"', "blocked"),
    "a partial": ("max, 0", "min, 0", "pick"),
    "an array": ("[1, 2, 3]", "[1, 3, 2]", "WEIGHTS"),
    "the order of a list": ('"ab", "cd"', '"cd", "ab"', "ROWS"),
    "a lambda": ("n + 1,", "n + 2,", "RULES"),
    "a pattern": ('"a+"', '"a*"', "PATTERN"),
    "what a cache starts with": ("{0: 0}", "{0: 1}", "MEMO"),
    "an enum": ("SECOND = 2", "SECOND = 3", "Side"),
    "a field's default": ("int = 0", "int = 1", "Extra Extra.bonus"),
    "a special method": ("bonus < 9", "bonus < 8", "Extra.__post_init__"),
    "a position's method": ("<= 0", "<= 1", "State.over"),
    "a closure": ("scaled(2)", "scaled(3)", "TWICE"),
    "a default": ("offset=0", "offset=1", "TWICE"),
    "a cached function": ("% 7", "% 8", "cached"),
    "a cached property": ("[4, 5]", "[4, 6]", "table"),
    "a property": ("return 40", "return 41", "reach"),
    "a builtin's name": ("calls = 0", "calls = 0; len = sum", "len"),
    "another module's function": ("+ 1)\n\ndef unused", "+ 2)\n\ndef unused", ".takes"),
    "another module's data": ("LIMIT = 3", "LIMIT = 4", "LIMIT"),
}
FREE = {
    "comments and layout": ("        calls += 1\n", "\n        calls += (  # one\n 1)\n"),
    "a docstring": ("Every take.", "All."),
    "annotations": ("state: State) -> list", "state)"),
    "the decorator": ("class Game", "@negastore.compiled\nclass Game"),
    "start": ("State(self.first,", "State(self.first + 1,"),
    "what only start uses": ("= 9, frozenset", "= 8, frozenset"),
    "estimate": ("return 0.0", "return 0.5"),
    "board, though a field has its name": ('"grid"', '"hex"'),
    "what only draw uses": ('"pile"', '"heap"'),
    "a position's text": ('"extra"', '"more"'),
    "an unused function": ("unused():\n    return 1", "unused():\n    return 2"),
}


def loaded(folder, old="", new=""):
    assert old in GAME + HELPER
    sys.modules.pop("digested_helper", None)
    (folder / "digested_helper.py").write_text(HELPER.replace(old, new))
    (folder / "game.py").write_text(GAME.replace(old, new))
    return registry.load(f"{folder / 'game.py'}:Game")


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize("edit", COUNTS)
def test_an_edit_to_what_the_rules_use_is_named(tmp_path, edit):
    old, new, part = COUNTS[edit]
    assert changes(loaded(tmp_path).digests, loaded(tmp_path, old, new).digests) == part.split()


@pytest.mark.parametrize("edit", FREE)
def test_other_edits_do_not_count(tmp_path, edit, monkeypatch):
    before = loaded(tmp_path).digests
    monkeypatch.setattr("negastore.rules.registry.is_compiled", lambda game: False)
    assert changes(before, loaded(tmp_path, *FREE[edit]).digests) == []


def test_a_method_for_text_counts_if_the_rules_call_it(tmp_path):
    calling = "return super().value(state)", "return self.draw(state) and super().value(state)"
    before = loaded(tmp_path, *calling).digests
    (file := tmp_path / "game.py").write_text(file.read_text().replace('"pile"', '"heap"'))
    assert changes(before, registry.load(f"{file}:Game").digests) == ["SHOWN"]


def test_caches_that_playing_fills_do_not_count(tmp_path):
    rules = loaded(tmp_path)
    before = rules.digests
    rules.expand(rules.parse(rules.start())[None])
    assert rules.game.seen
    assert changes(before, registry.load(rules.game).digests) == []


def test_the_code_that_is_loaded_counts_and_not_its_file(tmp_path):
    before, stale = loaded(tmp_path).digests, loaded(tmp_path)
    after = loaded(tmp_path, *COUNTS["a method"][:2]).digests
    assert changes(before, stale.digests) == []
    assert changes(after, stale.digests) == ["play"]


def test_a_class_without_source_goes_by_its_bytecode():
    def digests(source):
        exec(source, space := {"__name__": "typed"})
        return registry.load(space["Game"]).digests

    source = (
        "class Game:\n start = lambda self: 3\n moves = lambda self, n: [1]\n"
        " play = lambda self, n, m: n - m\n value = lambda self, n: None if n else -1"
    )
    assert changes(digests(source), digests(source.replace(": 3", ": 4"))) == []
    assert changes(digests(source), digests(source.replace("-1", "1"))) == ["value"]


def test_the_hash_seed_and_the_version_of_bytecode_do_not_count(tmp_path):
    own = loaded(tmp_path, '["north"]', 'list({"north", "south", "east", "west"})').digests
    file = tmp_path / "game.py"
    file.write_text(file.read_text().replace(*FREE["start"]).replace(*FREE["the decorator"]))
    script = (
        "import json, sys; from negastore.rules import registry;"
        "registry.is_compiled = lambda game: False;"
        "sys.implementation.cache_tag, sys.dont_write_bytecode = 'later', True;"
        "print(json.dumps(registry.load('game.py:Game').digests))"
    )
    orders = set()
    for seed in "12":
        env = os.environ | {"PYTHONHASHSEED": seed}
        other = json.loads(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
        )
        assert other["play"][0] != own["play"][0]
        assert changes(own, other) == []
        orders.add(other["NAMES"][0])
    assert len(orders) == 2


READING = """
import json
from pathlib import Path

class Game:
    def __init__(self):
        self.takes, self.file = None, Path(__file__).with_name("takes.json")
    def start(self):
        return 5
    def moves(self, n):
        if self.takes is None:
            self.takes = json.loads(%s.read_text())
        return self.takes
    def play(self, n, take):
        with Path(__file__).with_name("log.txt").open("a") as log:
            print(n, file=log)
        return n - take
    def value(self, n):
        return None if n > 0 else -1
"""


@pytest.mark.parametrize("file", ["self.file", "(Path(__file__).parent / 'takes.json')"])
def test_a_file_that_the_rules_read_as_they_play_counts_and_their_log_does_not(tmp_path, file):
    def digests(takes):
        (tmp_path / "takes.json").write_text(takes)
        rules = registry.load(f"{tmp_path / 'game.py'}:Game")
        found = rules.digests
        rules.expand(rules.parse("5")[None])
        return found

    (tmp_path / "game.py").write_text(READING % file)
    before = digests("[1, 2]")
    assert changes(before, digests("[1, 2]")) == []
    assert changes(before, digests("[1, 3]")) == ["the file takes.json"]


@pytest.mark.parametrize("call", ["_psutil_linux.linux_sysinfo()", "linux_sysinfo()"])
@pytest.mark.skipif(sys.platform != "linux", reason="it borrows one of psutil's modules")
def test_an_extension_module_counts_by_its_bytes(tmp_path, monkeypatch, call):
    from psutil import _psutil_linux

    imports = "from psutil import _psutil_linux\nfrom psutil._psutil_linux import linux_sysinfo\n"
    edit = "def cached(n):\n    return n % 7", f"def cached(n):\n    return {call}\n{imports}"
    before = loaded(tmp_path, *edit).digests
    (built_again := tmp_path / "other.so").write_bytes(b"other code")
    monkeypatch.setattr(_psutil_linux, "__file__", str(built_again))
    assert changes(before, loaded(tmp_path, *edit).digests) == ["the module psutil._psutil_linux"]
