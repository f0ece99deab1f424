import contextlib
import dataclasses
import re
import subprocess
import sys
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.errors import InputError
from negastore.games.mnk import Mnk
from negastore.rules import listing, options, registry
from tests.games.walking import key_of
from tests.rules.own_games import PILE, import_file, install


def identity(game):
    return registry.find(game).identity


class Options:
    def __init__(
        self,
        size=3,
        fast: bool = False,
        komi: "float | None" = None,
        heaps: tuple[int, ...] = (1, 2),
        mode: Literal["a", "b"] = "a",
        label="7",
    ):
        self.size, self.fast, self.komi = size, fast, komi
        self.heaps, self.mode, self._label = heaps, mode, label

    start = moves = play = value = lambda self: 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("connect4", "connect4:height=6"),
        ("connect4:width=5,symmetry=off", " Connect4: symmetry = false, width=05,"),
        ("tictactoe", "mnk"),
        (Mnk(), "mnk"),
        ("go:komi=7", "go:komi=7.0"),
        ("external", "external:max_value=none,loops=on"),
    ],
)
def test_one_game_has_one_identity(first, second):
    assert identity(first) == identity(second) == registry.matching(identity(first)).identity


def test_options_follow_annotations_and_defaults():
    text = "size=4,fast=on,komi=6.5,heaps=3,4,5,mode=B,label=8"
    values = options.arguments("g", Options, options.split(text))
    assert list(values.values()) == [4, True, 6.5, (3, 4, 5), "b", "8"]
    assert str(identity(Options(**values))) == f"test_registry.py:Options:{text.lower()}"


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("connect5", "no game 'connect5'. The games are tictactoe, mnk, connect4"),
        ("mnk:size=3", "no option 'size'. Its options are m, n, k"),
        ("number:a=1", "It takes none"),
        ("mnk:m=three", "m must be a whole number, not 'three'"),
        ("mnk:symmetry=maybe", "on or off"),
        ("mnk:m=3,m=4", "twice"),
        ("mnk:3", "name=value"),
        ("go:komi=nan", "a number or none"),
        ("external:max_value=0", "max_value must be"),
        ("absent.json", "Cannot read absent.json"),
        ("absent.py:Game", "Cannot read absent.py"),
        (7, "int is not a game"),
    ],
)
def test_bad_games(game, message):
    with pytest.raises(InputError, match=re.escape(message)):
        registry.load(game)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "go"}, "holds the game mnk"),
        ({"options": {"m": "4"}}, "m is 3, not 4"),
        ({"version": "2"}, "version was 1 and is now 2"),
        ({"max_value": None}, "max_value was 1 and is now none"),
        ({"loops": True}, "loops was off and is now on"),
    ],
)
def test_a_difference_is_named(change, message):
    stored = identity("mnk")
    with pytest.raises(InputError, match=message):
        registry.check_same(stored, dataclasses.replace(stored, **change))


def test_seeds():
    rules = registry.load("mnk")
    assert registry.load(rules) is rules
    restored = registry.matching(dataclasses.replace(rules.identity, seed=5)).rules
    assert key_of(registry.load(rules, 5), "a1") == key_of(restored, "a1") != key_of(rules, "a1")


def test_a_class_is_one_game_however_it_is_given(tmp_path, monkeypatch):
    folder = tmp_path / "a b,c=d.json"
    folder.mkdir()
    (folder / "pile.py").write_text(PILE)
    stored = identity(f"{folder}/pile.py:Pile:size=9")
    assert str(stored) == "pile.py:Pile:size=9"
    assert registry.matching(stored).rules is None
    kind = import_file(folder / "pile.py", monkeypatch).Pile
    assert identity(kind(9)) == stored
    install(folder, "stones = pile:Pile", monkeypatch)
    registry.check_same(stored, identity("stones:size=9"))
    assert registry.matching(identity("stones:size=9")).rules.start() == "9"
    assert listing.catalog()[-1]["name"] == "stones"
    (tmp_path / "other.py").write_text(PILE)
    with pytest.raises(InputError, match=r"not other\.py:Pile"):
        registry.check_same(stored, identity(f"{tmp_path}/other.py:Pile:size=9"))


def test_an_instance_that_hides_its_options_is_still_told_apart(tmp_path, monkeypatch):
    (tmp_path / "hidden.py").write_text(PILE.replace("self.size", "self.stones"))
    kind = import_file(tmp_path / "hidden.py", monkeypatch).Pile
    assert identity(kind()) == identity(f"{tmp_path}/hidden.py:Pile")
    assert identity(kind(5)) == identity(kind(5)) != identity(kind(6))


@pytest.mark.parametrize(
    ("source", "suffix", "message"),
    [
        (PILE, "", "Write g.py:Pile"),
        (PILE, ":Heap", "no class 'Heap'"),
        ("def f(:", ":Pile", "SyntaxError"),
        ("\n1 / 0", ":Pile", "line 2"),
        (PILE.replace("def play", "def go"), ":Pile", "no method play"),
        (PILE.replace("size=10", "size"), ":Pile", "needs the option size"),
    ],
    ids=range(6),
)
def test_bad_files(tmp_path, source, suffix, message):
    (tmp_path / "g.py").write_text(source)
    with pytest.raises(InputError, match=message):
        registry.load(f"{tmp_path}/g.py{suffix}")


def test_external_has_keys_only():
    found, rules = registry.find("external:max_value=1,loops=off")
    assert (found.max_value, found.loops, rules) == (1, False, None)
    with pytest.raises(InputError, match="keys only"):
        registry.load("external")


@pytest.mark.parametrize("name", ["tictactoe", "mnk", "connect4", "number", "go", "external"])
def test_the_catalog_gives_the_true_defaults(name):
    [listed] = [game for game in listing.catalog() if game["name"] == name]
    assert options.split(listed["options"]) == identity(name).options


def test_the_catalog_does_not_import_numba():
    code = "import sys, negastore as r; r.catalog(); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


PIECES = st.sampled_from([*"=,()[]:- 1x\0'", "size=", "heaps=", "komi=", "mode=", "none", ".py"])


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(PIECES, max_size=8).map("".join))
def test_any_options_are_refused_or_survive_being_written(text):
    with contextlib.suppress(InputError):
        assert registry.find(f"external{text}").identity.name == "external"
    try:
        values = options.arguments("g", Options, options.split(text))
    except InputError:
        return
    written = {name: options.written(value) for name, value in values.items()}
    assert options.arguments("g", Options, written) == values


@pytest.mark.parametrize("game", ["connect4", "external", Options, Options()])
def test_an_option_that_a_store_lacks_counts_as_its_default(game):
    older = dataclasses.replace(identity(game), options={})
    assert registry.matching(older, game).identity == older


def test_an_option_that_a_store_lacks_cannot_be_given_another_value():
    older = dataclasses.replace(identity("connect4"), options={})
    assert registry.matching(older).rules.identity.options["height"] == "6"
    with pytest.raises(InputError, match="height is 6, not 5"):
        registry.matching(older, "connect4:height=5")


def test_a_store_from_before_a_class_had_symmetries_has_them_off(tmp_path):
    for folder, more in ("old", ""), ("new", "\nPile.symmetries = lambda self, n: [n]\n"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "pile.py").write_text(PILE + more)
    older = identity(f"{tmp_path}/old/pile.py:Pile")
    assert registry.matching(older, f"{tmp_path}/new/pile.py:Pile:symmetry=off").rules
    with pytest.raises(InputError, match="symmetry is off, not on"):
        registry.matching(older, f"{tmp_path}/new/pile.py:Pile")
