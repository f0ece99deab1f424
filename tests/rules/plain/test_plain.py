import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from negastore.errors import GameError, InputError
from negastore.rules import registry
from tests.games.walking import key_of, negamax, playouts_from, successors_of
from tests.rules.own_games import COMPILED_PILE, PILE

LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


class Noughts:
    def start(self):
        return "." * 9

    def moves(self, board):
        return {point for point in range(9) if board[point] == "."}

    def play(self, board, point):
        return board[:point] + "ox"[board.count(".") % 2] + board[point + 1 :]

    def value(self, board):
        if any({board[int(point)] for point in line} in ({"x"}, {"o"}) for line in LINES):
            return -1
        return None if "." in board else 0

    def symmetries(self, board):
        for _ in range(4):
            board = "".join(board[int(point)] for point in "630741852")
            yield board
            yield board[6:] + board[3:6] + board[:3]


def pile(**changes):
    namespace = {}
    exec(PILE, namespace)
    return registry.load(type("Pile", (namespace["Pile"],), changes)())


def test_tic_tac_toe_has_its_known_counts():
    assert negamax(registry.load(Noughts())) == (0, 765)
    assert negamax(registry.load(f"{__file__}:Noughts:symmetry=off")) == (0, 5478)


def test_defaults_are_safe_and_keys_are_pinned():
    rules = registry.load(Noughts())
    assert (rules.identity.loops, rules.identity.max_value) == (True, None)
    assert key_of(rules, "x........") == key_of(rules, "........x") == "934ae55125cf57ae"
    assert key_of(registry.load(rules, 1), "x........") != key_of(rules, "x........")
    assert successors_of(rules, "x........")[0].position == "xo......."


@pytest.mark.parametrize(
    "others",
    [lambda n: [(n + 1) % 3], lambda n: [2], lambda n: {0, 1, 2} - {n}],
    ids=["one rotation", "a normal form", "all the others"],
)
def test_symmetries_may_be_listed_in_part(others):
    rules = pile(symmetries=lambda self, n: others(n))
    assert key_of(rules, "2") == key_of(rules, "1") == key_of(rules, "0")


def test_extra_turns():
    rules = pile(same_player=lambda self, n, take, child: True)
    assert negamax(rules)[0] == -1
    assert set(playouts_from(rules, "10", 20)) == {-1}


def test_playouts_are_fair_and_end():
    results = playouts_from(pile(), "2", 1000)
    assert 450 < results.count(1) == 1000 - results.count(-1) < 550
    assert playouts_from(pile(play=lambda self, n, take: n), "1", 1) == [0]


def test_own_text():
    rules = pile(
        format=lambda self, n: "|" * n,
        parse=lambda self, text: len(text) if set(text) <= {"|"} else int("?"),
        move_name=lambda self, take: f"take {take}",
        draw=lambda self, n: f"{n}\nsticks",
    )
    assert [s[:2] for s in successors_of(rules, "||")] == [("take 1", "|"), ("take 2", "")]
    assert rules.draw(rules.parse("||")) == "2\nsticks"
    with pytest.raises(InputError, match="Cannot read the position 'x'"):
        rules.parse("x")


@pytest.mark.parametrize("text", ["", "ten", "(1,", "'a'", "{1: 2}"])
def test_bad_positions(text):
    with pytest.raises(InputError, match="The start is written 10"):
        pile().parse(text)


def test_an_exception_shows_the_position_and_only_the_users_frames():
    with pytest.raises(GameError) as caught:
        negamax(pile(play=lambda self, n, take: n - take + 0 // (n - 7)))
    message = str(caught.value)
    assert "position 7, move 1" in message
    assert "ZeroDivisionError" in message
    assert message.count('File "') == message.count(__file__) == 1


@pytest.mark.parametrize("method", ["symmetries", "move_name"])
def test_an_exception_that_does_not_recur_is_shown_all_the_same(method):
    faults = [OSError("just once")]

    def flaky(self, given):
        if faults:
            raise faults.pop()
        return [given] if method == "symmetries" else str(given)

    rules = pile(**{method: flaky})
    with pytest.raises(GameError, match="OSError: just once"):
        rules.expand(rules.parse("10")[None])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"value": lambda self, n: 0.5}, "position 10, value must return an int or None"),
        ({"value": lambda self, n: False}, "not False"),
        ({"value": lambda self, n: -2}, "beyond max_value"),
        ({"value": lambda self, n: None}, "position 0, there are no moves"),
        ({"move_name": lambda self, take: "a"}, "two moves have the name 'a'"),
        ({"move_name": lambda self, take: take}, "line of text"),
        ({"moves": lambda self, n: [object()]}, "Add move_name"),
        ({"play": lambda self, n, take: [n]}, r"\[10\] cannot be a position.*Use a tuple"),
        ({"play": lambda self, n, take: None}, "play must return"),
        ({"symmetries": lambda self, n: [n + 1]}, "ever more"),
        ({"format": lambda self, n: "1", "parse": lambda self, text: 1}, "must agree"),
    ],
)
def test_broken_contracts(changes, message):
    with pytest.raises(GameError, match=message):
        negamax(pile(**changes))


CARDS = """\
from dataclasses import dataclass

from cards_neighbour import SUITS


@dataclass(frozen=True)
class Hand:
    cards: frozenset


class Cards:
    def start(self):
        return (Hand(frozenset(SUITS)),)

    def moves(self, position):
        return position[0].cards

    def play(self, position, card):
        return (Hand(position[0].cards - {card}),)

    def value(self, position):
        return None if "spades" in position[0].cards else len(position[0].cards)
"""

ELSEWHERE = """\
import pickle, sys
import numpy as np
rules, text = pickle.load(sys.stdin.buffer)
states = np.repeat(rules.parse(text)[None], 20, axis=0)
print(rules.expand(states).keys.tolist(), rules.playouts(states, np.arange(20)).tolist())
"""


@pytest.mark.parametrize(
    ("source", "name", "text"),
    [(CARDS, "Cards", None), (COMPILED_PILE, "Pile", "9")],
    ids=["plain", "compiled"],
)
def test_rules_work_alike_in_a_process_without_the_file(tmp_path, source, name, text):
    (tmp_path / "g.py").write_text(source)
    (tmp_path / "cards_neighbour.py").write_text("SUITS = 'clubs hearts spades stars'.split()")
    rules = registry.load(f"{tmp_path}/g.py:{name}")
    text = text or rules.start()
    keys = rules.expand(np.repeat(rules.parse(text)[None], 20, axis=0)).keys.tolist()
    sent = pickle.dumps((rules, text))
    (tmp_path / "g.py").unlink()
    environment = os.environ | {"PYTHONHASHSEED": "12"}
    printed = subprocess.check_output(
        [sys.executable, "-c", ELSEWHERE], input=sent, env=environment
    )
    assert printed.decode().strip() == f"{keys} {playouts_from(rules, text, 20)}"


def test_faults_in_a_compiled_game(tmp_path):
    (tmp_path / "g.py").write_text(COMPILED_PILE.replace("ONGOING if", "nowhere if"))
    rules = registry.load(f"{tmp_path}/g.py:Pile")
    with pytest.raises(GameError, match=r"(?s)position '77'.*unlucky"):
        rules.expand(np.arange(1, 100, dtype=np.uint64)[:, None])
    with pytest.raises(GameError, match=r"(?s)do not compile.*nowhere"):
        rules.values(rules.parse("1")[None])
    with pytest.raises(InputError, match="Cannot read the position 'x'"):
        rules.parse("x")
    (tmp_path / "g.py").write_text(COMPILED_PILE.replace("def key", "def hash"))
    with pytest.raises(InputError, match="needs a kernel 'key'"):
        registry.load(f"{tmp_path}/g.py:Pile")
