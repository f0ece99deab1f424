"""Life-and-death problems that are drawn at random, and so belong to no book."""

import itertools
import random
from contextlib import suppress

from negastore.errors import InputError
from negastore.games.life_and_death.board import Board
from negastore.games.life_and_death.framing import frame
from negastore.games.life_and_death.game import LifeAndDeath


def random_board(chance: random.Random) -> Board:
    """A ragged white group in a corner or on a side, inside a black wall that may have holes."""
    board, left = Board(19, 19, {}), chance.choice([0, 0, 5])
    area = set()
    for _ in range(chance.randint(1, 3)):
        width, height = chance.choice([(7, 2), (8, 3), (6, 3), (6, 4), (5, 5), (3, 6)])
        columns = range(left, left + chance.randint(width // 2 + 1, width))
        area |= set(itertools.product(columns, range(chance.randint(2, height))))
    outer = board.beside(area) - area
    inner = area & board.beside(outer)
    corners = {
        point for point in board.beside(outer) - area if len(board.beside([point]) & outer) > 1
    }
    solid, firm, busy = chance.uniform(0.6, 1), chance.uniform(0.75, 1), chance.uniform(0, 0.45)
    for points, white, black in (
        (area - inner, busy * 0.6, busy * 0.4), (inner, solid, (1 - solid) / 3),
        (outer, 0, firm), (corners - outer, 0, 0.5),
    ):  # fmt: skip
        for point in sorted(points):
            roll = chance.random() * (2 if board.line(point) == 1 and white + black > 0.45 else 1)
            if roll < white + black:
                board.stones[point] = "W" if roll < white else "B"
    for colour in "WB":
        for chain in list(board.parts(board.of(colour))):
            if not board.liberties(chain):
                for point in chain:
                    del board.stones[point]
    return board


def random_games(chance: random.Random):
    while True:
        with suppress(InputError):
            yield LifeAndDeath(frame(random_board(chance), chance.choice("BW"), set(), None, None))
