import contextlib
import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from negastore.rules.plain.notation import Notation
from negastore.rules.plain.packing import Packer, UnsupportedError

quick = settings(derandomize=True, deadline=None, database=None, max_examples=200)


class Point(NamedTuple):
    x: object
    y: object


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Box:
    item: object


@dataclasses.dataclass(frozen=True)
class Shifted:
    count: int

    def __post_init__(self):
        object.__setattr__(self, "count", self.count + 1)


@dataclasses.dataclass
class Loose:
    item: int


class Side(enum.IntEnum):
    X = 1


class Rights(enum.Flag):
    LEFT = 1
    RIGHT = 2


class Game:
    pass


PACKER = Packer(Game(), 0)
ATOMS = st.one_of(
    st.integers(),
    st.integers(-20, 260),
    st.text(st.characters(), max_size=5),
    st.binary(max_size=3),
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([None, True, False, Side.X, Rights(0), Rights(3), Shifted(1), "(", "a" * 300]),
)
VALUES = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.lists(inner, max_size=4).map(tuple),
        st.frozensets(inner, max_size=4),
        st.builds(Point, inner, inner),
        st.builds(Box, item=inner),
    ),
    max_leaves=8,
)


@quick
@given(VALUES)
def test_a_value_survives_packing_and_notation(value):
    packed = PACKER.pack(value)
    unpacked = PACKER.unpack(packed.rstrip(b"\0"))
    assert (unpacked, type(unpacked)) == (value, type(value))
    for start in (0, "a"):
        notation = Notation(PACKER, start)
        text = notation.format(unpacked)
        assert text.isprintable()
        assert PACKER.pack(notation.parse(text)) == packed


def test_the_layout_is_pinned():
    value = (0, -17, None, True, "é", frozenset({2, 1}), Point(1.0, b""), Side.X)
    assert PACKER.pack(value).hex(" ") == (
        "08 08 30 04 01 ef 01 03 06 02 c3 a9 09 02 31 32 "
        "0a 06 05 50 6f 69 6e 74 08 02 05 00 00 00 00 00 00 f0 3f 07 00 "
        "0b 06 04 53 69 64 65 06 01 58 01"
    )


def test_numpy_numbers_are_plain_ones():
    assert PACKER.pack((np.int8(3), np.True_, np.float32(0.5))) == PACKER.pack((3, True, 0.5))


def test_a_huge_number_has_a_notation():
    notation = Notation(PACKER, 0)
    assert notation.parse(notation.format(-(10**5000))) + 10**5000 == 0


def test_a_local_class_must_be_in_the_start():
    class Local(NamedTuple):
        x: int

    with pytest.raises(UnsupportedError, match="could not find its class Local"):
        PACKER.pack(Local(1))
    packer = Packer(Game(), (Local(0),))
    assert type(packer.unpack(packer.pack(Local(1)))) is Local


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (([1],), "Use a tuple"),
        ({1}, "Use a frozenset"),
        (Loose(1), "frozen=True"),
        (float("nan"), "not finite"),
        ((0,) * 20_000, "limit"),
    ],
)
def test_unsupported_values(value, message):
    with pytest.raises(UnsupportedError, match=message):
        PACKER.pack(value)


@pytest.mark.parametrize("text", ["print(1)", "Game()", "Point(1)", "Side.O", "1+x", "(" * 999])
def test_notation_is_not_code(text):
    with pytest.raises(ValueError, match=r"no class|fields|not a Python value"):
        Notation(PACKER, 0).parse(text)


PIECES = st.sampled_from([*"(){}[],=.-*'1x\0", "Point", "Side", "Rights", "Shifted", "frozenset"])


@quick
@given(st.lists(PIECES, max_size=7).map("".join))
def test_any_text_gives_a_value_or_a_value_error(text):
    with contextlib.suppress(ValueError, UnsupportedError):
        value = Notation(PACKER, 0).parse(text)
        assert PACKER.unpack(PACKER.pack(value)) == value
