"""Plain classes whose positions hold every type that the manual allows."""

import enum
from dataclasses import dataclass
from typing import NamedTuple


class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"


class Heap(NamedTuple):
    stones: int
    name: str


@dataclass(frozen=True)
class Table:
    heap: Heap
    turn: Side
    taken: frozenset
    rest: tuple


class Mixed:
    def __init__(self, stones: int = 9):
        self.stones = stones

    def start(self):
        rest = (None, True, -1.5, b"\0\xff", -(2**70), 300, "")
        return Table(Heap(self.stones, "tas é 石"), Side.LEFT, frozenset(), rest)

    def value(self, table):
        return None if table.heap.stones > 0 else -3

    def moves(self, table):
        return [1, (2, "two")]

    def play(self, table, move):
        heap = table.heap._replace(stones=table.heap.stones - (1 if move == 1 else 2))
        turn = Side.RIGHT if table.turn is Side.LEFT else Side.LEFT
        return Table(heap, turn, table.taken | {heap.stones}, table.rest)


class Word:
    """Positions that are strings, with a symmetry and extra turns."""

    max_value = 1
    loops = False

    def start(self):
        return "abcabd"

    def value(self, word):
        return None if word else -1

    def moves(self, word):
        return range(len(word))

    def play(self, word, at):
        return word[:at] + word[at + 1 :]

    def same_player(self, word, at, child):
        return word[at] == "a"

    def symmetries(self, word):
        return [word[::-1]]


class Count:
    """Positions that are bare integers."""

    def start(self):
        return 1000

    def value(self, number):
        return None if number > 0 else number

    def moves(self, number):
        return [7, 130, 400]

    def play(self, number, move):
        return number - move
