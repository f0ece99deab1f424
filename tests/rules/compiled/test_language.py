"""Compiled code gives Python's answer or an error, and what cannot be compiled is explained."""

import itertools
import math
import re

import numba
import numpy as np
import pytest

import negastore
from negastore.errors import GameError, InputError
from negastore.rules import registry
from negastore.rules.compiled.functions import Functions, compiling
from negastore.rules.compiled.refusals import Unsafe
from negastore.values import stack_states


def machine_code(function):
    inner = Functions().of(function)
    with compiling():
        return numba.njit("int64(int64, int64, int64)")(lambda a, b, c: inner(a, b, c))


def arithmetic(operation, a, b):
    if operation == 0:
        a += b
    elif operation == 1:
        a = a - b
    elif operation == 2:
        a *= b
    elif operation == 3:
        a = a // b
    elif operation == 4:
        a = a % b
    elif operation == 5:
        a = a << b
    elif operation == 6:
        a >>= b
    elif operation == 7:
        a = a**b
    elif operation == 8:
        a = -a
    elif operation == 9:
        a = abs(a)
    elif operation == 10:
        a = sum([a, b])
    elif operation == 11:
        a = pow(a, b)
    elif operation == 12:
        a = divmod(a, b)[0]
    elif operation == 13:
        a = 100 * a.bit_length() + b.bit_count()
    else:
        a = int(a * 1.0 * b)
    return a


EDGES = [0, 1, 2, 3, 7, 62, 63, 64, 65, 200, 2**31, 2**32, 3037000500, 2**62, 2**63 - 1]
EDGES += [-number for number in EDGES[1:]] + [-(2**63)]


def test_arithmetic_is_pythons_or_raises():
    compiled, raised = machine_code(arithmetic), 0
    for operation, a, b in itertools.product(range(15), EDGES, EDGES):
        huge = b > 200 and (a != 0 if operation == 5 else abs(a) > 1 and operation in (7, 11))
        try:
            expected = math.inf if huge else arithmetic(operation, a, b)
        except (ValueError, ZeroDivisionError):
            expected = math.inf
        if type(expected) is int and -(2**63) <= expected < 2**63:
            assert compiled(operation, a, b) == expected, (operation, a, b)
        else:
            with pytest.raises((Unsafe, ZeroDivisionError)):
                compiled(operation, a, b)
            raised += 1
    assert raised > 3000


class Sizes:
    def __init__(self):
        self.width = 3


class Base:
    STEPS = ((1, 2), (3,), ())

    def times(self, number, by=2):
        return by * number


def width_of(owner):
    return owner.sizes.width


def triangle(number):
    return number + triangle(number - 1) if number > 0 else 0


class Reader(Base):
    def __init__(self):
        self.sizes = Sizes()
        self.flat, self.pair = [5, 6, 7], (8, 9)
        self.array = np.array([250, 251, 252], np.uint8)
        self.cells = [(0, True), (4, False)]
        self.weights = [[0.5, 2], []]
        self.long = tuple(range(2000))
        self.few, self.limit, self.mode = frozenset({1, 2}), None, "normal"

    def item(self, source, at, value):
        if source == 0:
            return self.flat[at]
        if source == 1:
            return self.pair[at]
        if source == 2:
            return int(self.array[at]) - int(self.array[1])
        if source == 3:
            return self.STEPS[at][value]
        if source == 4:
            return self.cells[at][0] + self.cells[at][1] + ((value, False) in self.cells)
        if source == 5:
            return int(10 * self.weights[at][value])
        if source == 6:
            return self.long[1000 * at] + (value in self.few)
        if source == 7:
            items = [1, 2, 3]
            items[at] = value
            return items[value]
        if source == 8:
            board = np.zeros((2, 3), np.int8)
            board[at, value] = 50 * value + 50
            return int(board[at, value]) + int(np.int8(100 * at))
        if source == 9:
            rows = [[0, 0] for _ in range(2)]
            for row in rows:
                row[at] = value
            return rows[1][0]
        if source == 10:
            pairs = sorted([(at, 1), (value, 2), (0, 3)], key=lambda p: p[0] % 2, reverse=True)
            return 10 * pairs[0][1] + sorted(pairs)[0][1] + 100 * list(reversed(pairs))[:1][0][1]
        if self.mode == "misere" or (self.limit is not None and at > self.limit):
            return 0
        return Base.times(self, at) + self.times(value, by=width_of(self)) + triangle(at)


def test_constants_and_indices_are_pythons_or_raise(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 0)
    reader = Reader()
    compiled, raised = machine_code(reader.item), set()
    for arguments in itertools.product(range(12), range(-5, 6), range(-5, 6)):
        try:
            expected = reader.item(*arguments)
        except (IndexError, OverflowError):
            with pytest.raises((IndexError, Unsafe)):
                compiled(*arguments)
            raised.add(arguments[0])
        else:
            assert compiled(*arguments) == expected, arguments
    assert raised == set(range(10))


GAME = """\
import numpy as np

import negastore

NAMES = {{1: 2}}
FULL = 2**64 - 1


def helper(pile):
    {helper}


@negastore.compiled
class Pile:
    max_value = 1

    def __init__(self):
        self.takes, self.scratch = [1, 2, 3], np.zeros(3, int)

    def start(self):
        return {start}

    def moves(self, pile):
        {moves}

    def play(self, pile, take):
        {play}

    def value(self, pile):
        {value}
"""
LINES = {"helper": 10, "moves": 24}
SOUND = {
    "helper": "return pile",
    "start": "10",
    "moves": "return [take for take in self.takes if take <= pile]",
    "play": "return helper(pile) - take",
    "value": "return None if pile else -1",
}


def pile(folder, **changes):
    (folder / "pile.py").write_text(GAME.format(**SOUND | changes))
    return registry.load(f"{folder}/pile.py:Pile")


@pytest.mark.parametrize(
    ("where", "line", "advice"),
    [
        ("moves", "return list(take for take in self.takes)", "list comprehension"),
        ("moves", "return sorted(self.takes, key=lambda take: pile % take)", "local variables"),
        ("moves", "self.takes[0] = 1; return [take for take in self.takes]", "Change a copy"),
        ("moves", "self.scratch[0] = 1; return self.takes", "Change a copy"),
        ("moves", "self.scratch.fill(1); return self.takes", "Change a copy"),
        ("moves", "self.scratch.sort(); return self.takes", "Change a copy"),
        ("moves", "row = self.scratch; row += 1; return self.takes", "Change a copy"),
        ("moves", "self.last = pile; return self.takes", "Keep what changes in the position"),
        ("moves", "return (1, 2, 3)[:pile]", "sliced by a variable"),
        ("moves", "return self.takes[:pile]", r"take list\(items\)"),
        ("moves", "return [1] if pile else [(1, 2)]", "one type"),
        ("moves", "import math", "plain loops"),
        ("helper", "return NAMES[pile]", "Use a list"),
        ("helper", "return pile & FULL", "Split it into two ints"),
        ("helper", "return bin(pile).count('1')", "bit_count"),
        ("helper", "return sum(tuple([pile]))", "built from a list"),
    ],
)
def test_a_refusal_shows_the_line_and_what_to_write(tmp_path, where, line, advice):
    rules = pile(tmp_path, **{where: line})
    with pytest.raises(GameError, match=advice) as caught:
        rules.expand(rules.parse("5")[None])
    assert f'pile.py", line {LINES[where]}\n    {line}\n' in str(caught.value)
    assert len(str(caught.value).splitlines()) <= 5


def test_what_the_manual_says_to_write_compiles(tmp_path):
    ranked = "[m for _, m in sorted([(pile % m, m) for m in self.takes if m <= pile])]"
    rules = pile(tmp_path, moves=f"return {ranked} if any([m > 0 for m in self.takes]) else [1]")
    kernels, codes = rules.kernels, np.empty(3, np.int32)
    kernels.moves(kernels.params, kernels.fit(rules.parse("9")[None])[0], codes)
    assert codes.tolist() == [1, 3, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": "'ab'"}, "holds 'ab', a str.*bits of an int"),
        ({"start": "(1, frozenset())"}, "a frozenset"),
        ({"start": "1, 2**63"}, "Split it"),
        ({"start": "2**200"}, "Split it"),
        ({"start": "np.array([2**63], np.uint64)"}, "Split it"),
        ({"start": "()"}, "must hold a number"),
        ({"moves": "return [0.5]"}, "It must return a list of ints"),
        ({"play": "return pile > take"}, "play returns bool.*built like the start, int"),
        ({"value": "return pile == 0"}, "must return an int or None"),
        (
            {"play": "return True if pile == take + 1 else pile - take"},
            "play gives 1 when compiled, but True in Python",
        ),
        (
            {
                "start": "np.ones(3, np.int8)",
                "moves": "return [1]",
                "play": "return pile[take:]",
                "value": "return None if pile.size > 1 else 0",
            },
            r"(?s)def play.*not int8\[3\]",
        ),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, changes, message):
    with pytest.raises(GameError, match=message):
        negastore.open(":memory:", pile(tmp_path, **changes)).solve()


RARE = {
    "helper": "return pile + (sum([2**62] * 2) if pile == 101 else (pile == 102) << 63)",
    "moves": "return [1, 1] if pile == 107 else [t for t in self.takes if t <= pile != 103]",
    "play": "return helper(pile) - self.takes[3 if pile == 104 else take - 1]",
    "value": "return 2 if pile == 105 else 1 // 0 if pile == 106 else None if pile else -1",
}


def test_faults_that_playouts_miss_are_errors_with_the_position_and_the_line(tmp_path):
    rules = pile(tmp_path, **RARE)
    kernels = rules.kernels
    for fault, message in [
        (101, f"position 101:.*line 10.*{re.escape(RARE['helper'])}.*overflows"),
        (102, "position 102:.*line 10.*overflows"),
        (103, "position 103, there are no moves"),
        (104, "position 104, move 1:.*line 27, in play.*IndexError"),
        (105, "position 105, the value 2 is beyond max_value"),
        (106, "position 106:.*line 30, in value.*ZeroDivisionError"),
    ]:
        states = stack_states([rules.parse(str(number)) for number in (5, fault, 6)])
        with pytest.raises(GameError, match=f"(?s){message}"):
            (rules.values if fault >= 105 else rules.expand)(states)
        with pytest.raises(GameError, match=f"(?s){message}"):
            rules.playouts(states, np.zeros(3, np.uint64))
    with pytest.raises(GameError, match="position 107, two moves have the name '1'"):
        rules.expand(stack_states([rules.parse("5"), rules.parse("107")]))

    row = kernels.fit(rules.parse("104")[None])[0]
    with pytest.raises(IndexError) as caught:
        kernels.play(kernels.params, row, 1, row.copy())
    assert re.search(r"(?s)position 104.*line 27", str(rules.blame(caught.value, states[0])))


def test_the_decorator_is_for_classes():
    with pytest.raises(InputError, match="goes on a game's class"):
        negastore.compiled(len)


def test_a_class_that_has_no_file():
    namespace = {}
    exec(GAME.format(**SOUND), namespace)
    rules = registry.load(namespace["Pile"]())
    assert rules.expand(rules.parse("2")[None]).names == ["1", "2"]
