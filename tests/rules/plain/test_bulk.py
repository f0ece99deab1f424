"""The quick ways to pack and to orient give what the simple ones give, whatever came before."""

import enum
import random
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from negastore.errors import GameError
from negastore.rules import registry
from negastore.rules.plain import int_rows, memos
from negastore.rules.plain.bulk import BulkPacker
from negastore.rules.plain.naming import default_name, default_names
from negastore.rules.plain.packing import Packer
from negastore.values import stack_states, states_from_bytes, states_to_bytes
from tests.games.walking import key_of, negamax
from tests.rules.plain.test_packing import PACKER as SIMPLE
from tests.rules.plain.test_packing import VALUES, Box, Point, Side, quick
from tests.rules.plain.test_plain import pile


class Word(enum.StrEnum):
    A = "a"


class Lax(NamedTuple):
    x: object

    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0


class Game:
    def start(self):
        return Lax(0)


PACKER = Packer(Game(), 0)
LOOKALIKES = [1, 1.0, True, Side.X, np.int8(1), 0, 0.0, -0.0, False, "a", Word.A, b"a", "é", None]
WRAPPERS = [
    lambda x: x,
    lambda x: (x, x),
    lambda x: (x, 1),
    lambda x: Point(x, x),
    lambda x: frozenset([x]),
    lambda x: Box(item=x),
    Lax,
]


def batches():
    """Values that are equal across batches and within them, but pack differently."""
    dice = random.Random(0)
    for _ in range(1500):
        values = dice.choices(
            dice.sample(LOOKALIKES, dice.randint(1, 3)), k=dice.choice([1, 4, 70])
        )
        for _ in range(dice.randint(0, 4)):
            wrappers = dice.sample(WRAPPERS, dice.choice([1, 1, 1, 2]))
            values = [dice.choice(wrappers)(value) for value in values]
        yield dice.choices(values[:5], k=len(values))


@pytest.mark.parametrize("room", [memos.ROOM, 2000])
def test_equal_values_of_other_types_keep_their_packings_and_names(monkeypatch, room):
    monkeypatch.setattr(memos, "ROOM", room)
    shared = memos.Memos()
    bulk = BulkPacker(PACKER, shared)
    for values in batches():
        assert bulk.pack(values) == list(map(PACKER.part, values))
        assert default_names(values, PACKER, shared) == list(map(default_name, values))


BULK = BulkPacker(SIMPLE, memos.Memos())


@quick
@given(st.lists(VALUES, max_size=6))
def test_any_values_pack_as_they_do_alone(values):
    assert BULK.pack(values) == list(map(SIMPLE.part, values))


def test_memos_keep_to_their_room(monkeypatch):
    monkeypatch.setattr(memos, "ROOM", 100_000)
    shared = memos.Memos()
    bulk = BulkPacker(PACKER, shared)
    for first in range(0, 20_000, 100):
        bulk.pack([frozenset([(n, n)]) for n in range(first, first + 100)])
        assert sum(map(len, shared._named.values())) <= 100_000 / memos.ENTRY_BYTES


@pytest.mark.parametrize("seed", range(6))
def test_orientations_do_not_depend_on_what_was_seen_before(monkeypatch, seed):
    monkeypatch.setattr(memos, "ROOM", 2000 if seed % 2 else memos.ROOM)
    dice = random.Random(seed)
    images = [dice.sample(range(60), dice.choice([0, 1, 1, 1, 1, 2, 3])) for _ in range(60)]
    images += [[number - 1] for number in range(60, 100)]
    rules = pile(symmetries=lambda self, number: images[number])
    for _ in range(40):
        numbers = dice.choices(range(100), k=dice.randint(1, 8))
        stored = rules.identify(stack_states([rules.parse(str(n)) for n in numbers]))[1]
        assert states_to_bytes(stored) == list(map(rules.interpreter.stored, numbers))


def test_limits_hold_for_children_too():
    deep = 0
    for _ in range(60):
        deep = (deep,)
    for child in (deep, (0,) * 20_000, "a" * 20_000):
        with pytest.raises(GameError, match="limit"):
            negamax(pile(play=lambda self, n, take, child=child: child))


class Row:
    def start(self):
        return np.array([[0, 300], [-1, 0]], np.int16), np.array([True])

    def moves(self, position):
        return [0]

    def play(self, position, move):
        position[0][0, 0] = 1
        return position

    def value(self, position):
        return None


def test_arrays_are_positions_that_cannot_be_changed():
    rules = registry.load(Row())
    text = "(array([[0, 300], [-1, 0]], dtype=int16), array([True], dtype=bool))"
    assert rules.start() == text
    assert states_to_bytes(rules.parse(text)[None])[0].hex(" ") == (
        "08 02 0c 06 02 69 32 08 02 32 32 30 04 02 2c 01 2f 30 0c 06 02 62 31 08 01 31 03 01"
    )
    assert key_of(rules, text) != key_of(rules, text.replace("int16", "int32"))
    start = rules.interpreter.start
    assert BULK.pack([start, (start[0].T, start[1])])[0] == PACKER.part(start)
    with pytest.raises(GameError, match="read-only"):
        negamax(rules)
    for wrong in ("int8", "float32", "object", "nothing"):
        with pytest.raises(ValueError, match="Cannot read the position"):
            rules.parse(text.replace("int16", wrong))


def test_estimates():
    states = stack_states([pile().parse(text) for text in ("1", "4", "8")])
    assert pile().estimates(states).tolist() == [0, 0, 0]
    assert pile(estimate=lambda self, n: n / 4 - 1).estimates(states).tolist() == [-0.75, 0, 1]
    for wrong in (1.5, float("nan"), None):
        with pytest.raises(GameError, match="position 1, estimate must return from -1 to 1"):
            pile(estimate=lambda self, n, wrong=wrong: wrong).estimates(states)


WORDS = st.integers(-20, 300) | st.integers(-(2**63) + 1, 2**63 - 1)


@quick
@given(st.integers(0, 3), st.data(), st.none() | VALUES | st.integers(2**63, 2**70))
def test_rows_of_ints_unpack_as_single_ones_do(length, data, stranger):
    kind = st.tuples(*[WORDS] * length) if length else WORDS
    positions = data.draw(st.lists(kind, min_size=1, max_size=8)) * int_rows.LEAST_ROWS
    states = states_from_bytes([*map(SIMPLE.pack, positions)])
    assert repr(int_rows.unpacked(states)) == repr(positions)
    for odd in (stranger, (*[7] * (length - 1), stranger)):
        found = int_rows.unpacked(states_from_bytes([*map(SIMPLE.pack, [*positions, odd])]))
        assert found is None or repr(found) == repr([*positions, odd])
