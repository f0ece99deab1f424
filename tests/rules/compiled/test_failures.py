"""What does not compile runs as Python, what goes wrong is explained, and what grows is widened."""

import logging
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import negastore
from negastore.errors import GameError, InputError
from negastore.rules import registry
from negastore.rules.children import row_form
from negastore.rules.compiled import suggestion
from negastore.values import stack_states

GAME = """\
import math, random

import numpy as np

import negastore

TAKES = [1, 2, 3]


def helper(pile):
    {helper}


{decorator}
class Pile:
    max_value, loops = 1, False

    def start(self):
        return {start}

    def moves(self, pile):
        {moves}

    def play(self, pile, take):
        {play}

    def value(self, pile):
        {value}
"""
SOUND = {
    "decorator": "@negastore.compiled",
    "helper": "return pile",
    "start": "10",
    "moves": "return [take for take in TAKES if take <= pile]",
    "play": "return helper(pile) - take",
    "value": "return None if pile else -1",
}


def pile(folder, **changes):
    (folder / "pile.py").write_text(GAME.format(**SOUND | changes))
    return registry.load(f"{folder}/pile.py:Pile")


def solved(rules, *position, **options):
    with negastore.open(":memory:", rules) as store:
        return store.solve(*position, workers=1, **options).value


def test_a_class_that_does_not_compile_runs_as_python_with_one_note(tmp_path, caplog):
    moves = "return random.sample(TAKES[:pile], min(pile, 3))"
    rules = pile(tmp_path, helper="return pile + 0 * hash(pile)", moves=moves)
    assert [solved(rules), solved(rules, "8")] == [1, -1]
    assert not rules.compiled
    [note] = caplog.messages
    assert note.startswith("Pile runs as plain Python")
    assert re.findall(r'pile\.py", line (\d+)', note) == ["11", "22"]
    assert moves in note


@pytest.mark.parametrize(
    ("start", "reason"), [("10, 2**200", "Split it"), ("10, frozenset(range(2000))", "Sets may")]
)
def test_so_does_one_whose_positions_fit_no_row(tmp_path, caplog, start, reason):
    rules = pile(
        tmp_path, start=start, moves="return TAKES[: pile[0]]",
        play="return pile[0] - take, pile[1]", value="return None if pile[0] else -1",
    )  # fmt: skip
    assert rules.kernels is None
    assert reason in caplog.text
    assert rules.expand(rules.parse(rules.start())[None]).names == ["1", "2", "3"]


def test_so_does_one_that_has_no_file(caplog):
    namespace = {}
    exec(GAME.format(**SOUND), namespace)
    assert solved(namespace["Pile"]()) == 1
    assert "is in no file" in caplog.text


RARE = {
    "start": "200",
    "helper": "return helper(pile) if pile == 1001 else pile << 190 if pile == 1002 else pile",
    "moves": "return [1, 1] if pile == 1007 else [t for t in TAKES if t <= pile != 1003]",
    "play": "return helper(pile) - TAKES[3 if pile == 1004 else take - 1] if pile != 1008 else "
    "len([1 for _ in range(1 << 40)])",
    "value": "return {1005: 2, 1009: False}.get(pile, None if pile else -1) if pile != 1006 else "
    "1 // 0",
}


def test_faults_that_playouts_miss_are_errors_with_the_position_and_the_line(tmp_path):
    rules = pile(tmp_path, **RARE)
    assert rules.compiled
    for fault, message in [
        (1001, "position 1001, move 1:.*line 11, in helper.*RecursionError"),
        (1002, f"position 1002:.*line 11.*{re.escape(RARE['helper'])}.*overflows"),
        (1003, "position 1003, there are no moves"),
        (1004, "position 1004, move 1:.*line 25, in play.*IndexError"),
        (1005, "position 1005, the value 2 is beyond max_value"),
        (1006, "position 1006:.*line 28, in value.*ZeroDivisionError"),
        (1008, "position 1008:.*line 25.*allocated more than"),
        (1009, "position 1009, value must return an int or None"),
    ]:
        states = stack_states([rules.parse(str(number)) for number in (5, fault, 6)])
        with pytest.raises(GameError, match=f"(?s){message}"):
            (rules.values if fault in (1005, 1006, 1009) else rules.expand)(states)
        with pytest.raises(GameError, match=f"(?s){message}"):
            rules.playouts(states, np.zeros(3, np.uint64))
    with pytest.raises(GameError, match="position 1007, two moves have the name '1'"):
        rules.expand(stack_states([rules.parse("5"), rules.parse("1007")]))
    with pytest.raises(GameError, match=r"(?s)position 1004.*line 25"):
        solved(rules, "1004")


GROWING = {
    "start": "0, 'a', 1",
    "moves": "return ['stop', 1] if pile[0] < 60 else [(1, 2)]",
    "play": "return (-1, *pile[1:]) if take == 'stop' else (pile[0] + 1, 'ab'[pile[0] > 40], "
    "pile[2] * (5 if pile[0] > 20 else 1) % (1 << 100))",
    "value": "return 1 if pile[0] < 0 else -1 if pile[0] == 63 else None",
}
"""Random games stop early. Beyond them lie a new str, a new kind of move, and ints of 100 bits."""


@pytest.mark.parametrize("strategy", ["proof", "full", "tablebase"])
def test_a_run_goes_on_when_positions_outgrow_their_rows(tmp_path, monkeypatch, strategy):
    rules = pile(tmp_path, **GROWING)
    first = row_form(rules)
    with negastore.open(tmp_path / "a.db", rules) as store:
        assert store.solve(strategy=strategy, workers=2).value == 1
        assert store.verify().problems == []
    assert rules.compiled
    if strategy == "tablebase":
        assert first != row_form(rules) == row_form(pile(tmp_path, **GROWING))
        monkeypatch.setattr("negastore.rules.compiled.program.cache_folder", lambda: tmp_path)
        with negastore.open(tmp_path / "a.db", pile(tmp_path, **GROWING)) as store:
            assert store.verify().problems == []


@pytest.mark.parametrize("strategy", ["proof", "tablebase"])
def test_so_it_does_on_dask(tmp_path, strategy):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    settings["protocol"] = "tcp://"
    with (
        distributed.LocalCluster(n_workers=1, **settings) as cluster,
        negastore.open(":memory:", rules := pile(tmp_path, **GROWING)) as store,
    ):
        assert store.solve(strategy=strategy, scheduler=cluster.scheduler_address).value == 1
    assert rules.compiled


def test_a_position_that_fits_no_row_does_not_spoil_later_runs(tmp_path):
    rules = pile(tmp_path, play="return 0")
    assert solved(rules, str(2**200), strategy="tablebase") == 1
    assert not rules.compiled
    assert pile(tmp_path, play="return 0").compiled


def test_an_int_of_more_than_64_bits_on_the_way_is_no_fault(tmp_path):
    rules = pile(tmp_path, helper="return (pile << 70) // 3 * 3 + 2 >> 70")
    assert [solved(rules), solved(rules, "8")] == [1, -1]
    assert rules.compiled


def test_another_process_makes_the_same_rows_without_the_file(tmp_path):
    rules = pile(tmp_path, **GROWING)
    assert solved(rules, strategy="tablebase") == 1
    data = pickle.dumps(rules)
    (tmp_path / "pile.py").unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).kernels.form)"
    said = subprocess.run(
        [sys.executable, "-c", script], input=data, capture_output=True, check=True
    )
    assert int(said.stdout) == row_form(rules) != 0


def test_a_slow_plain_run_suggests_the_decorator_once_if_the_class_compiles(
    tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.WARNING)
    assert solved(pile(tmp_path, decorator="")) == 1
    monkeypatch.setattr(suggestion, "SLOW_SECONDS", 0)
    assert solved(pile(tmp_path, decorator="", helper="return pile + 0 * hash(pile)")) == 1
    assert caplog.messages == []
    assert [solved(rules := pile(tmp_path, decorator="")), solved(rules)] == [1, 1]
    assert ["@negastore.compiled" in message for message in caplog.messages] == [True]


def test_the_decorator_is_for_classes():
    with pytest.raises(InputError, match="goes on a game's class"):
        negastore.compiled(len)
