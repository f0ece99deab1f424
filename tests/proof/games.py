"""Games to certify: the reference's graphs with declarations to trust, and odd positions."""

import enum
import random
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tests.reference import long_model, random_model


@cache
def solved(seed, loops, size):
    long = not size and seed % 2
    model = long_model(seed, loops=loops) if long else random_model(seed, size, loops=loops)
    return model, model.results()


class Copies:
    """A random graph four times over. A position is a node and a copy, which moves may change.

    `symmetries` lists `all` copies, only the `next`, two that generate `some`, or a `normal` form.
    With `none`, play stays in one copy.
    `bounds` are true, and for half of the nodes say nothing.
    """

    def __init__(self, seed: int, loops: bool, size: int = 0, images: str = "all"):
        self.seed, self.loops, self.size, self.images = seed, loops, size, images
        self.model, self.truth = solved(seed, loops, size)
        self.max_value = self.model.max_value

    def start(self):
        return "n0", 0

    def moves(self, position):
        return self.model.moves[position[0]]

    def play(self, position, move):
        step = 0 if self.images == "none" else len(move[0]) + int(move[0][1:])
        return move[0], (position[1] + step) % 4

    def same_player(self, position, move, child):
        return move[1]

    def value(self, position):
        return self.model.values.get(position[0])

    def symmetries(self, position):
        node, n = position
        copies = {"all": range(4), "next": [(n + 1) % 4], "some": [n ^ 1, n ^ 2], "normal": [3]}
        return [(node, copy) for copy in copies[self.images]]


class Bounded(Copies):
    def bounds(self, position):
        chance, value, most = (
            random.Random(position[0]),
            self.truth[position[0]],
            self.max_value or 9,
        )
        if chance.random() < 0.5:
            return -most, most
        return max(-most, value - chance.randrange(2)), min(most, value + chance.randrange(2))


class Side(enum.Enum):
    LEFT = "l"
    RIGHT = "r"


class Level(enum.IntEnum):
    ZERO = 0
    ONE = 1


class Rights(enum.Flag):
    SKIP = 1
    DOUBLE = 2


class Turn(NamedTuple):
    side: Side
    rights: Rights


@dataclass(frozen=True)
class Table:
    heaps: np.ndarray
    turn: Turn
    taken: frozenset
    odds: tuple


ODDS = None, True, -0.5, b"\0", "é" * 70, -17, 208, 2**70, ()


class OddNim:
    """Nim, in positions of every type, with its moves in the order of a set of strs."""

    max_value = 1
    loops = False

    def __init__(self, heaps=(1, 2, 4), first: Side = Side.LEFT, judge=len):
        self.heaps, self.first, self.judge = heaps, first, judge

    def start(self):
        turn = Turn(self.first, Rights.SKIP | Rights.DOUBLE)
        return Table(np.array([self.heaps], np.int8), turn, frozenset(), ODDS)

    def moves(self, table):
        return {
            f"{heap}{take}" for heap, n in enumerate(table.heaps[0]) for take in range(1, n + 1)
        }

    def play(self, table, move):
        heaps, side = table.heaps.copy(), Side.LEFT if table.turn.side is Side.RIGHT else Side.RIGHT
        heaps[0, int(move[0])] -= int(move[1])
        taken = table.taken | {move[0], heaps[0, 0]}
        return Table(heaps, Turn(side, Rights(int(move[1]) % 4)), taken, table.odds)

    def value(self, table):
        return None if table.heaps.any() else -1
