"""Gobblet Gobblers: tic-tac-toe with pieces that move, and that cover smaller ones.

A position is the mover's pieces and the opponent's. Bit 9 * size + cell is set for each that is on
the board. Lines count once a move is over, and a mover who leaves lines for both loses.
"""

import negastore

BOARD = 511
HAND = 9  # a move is (size, source, target), and this source is off the board
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
HAS_LINE = [any(cells & line == line for line in LINES) for cells in range(512)]


def turned(cells, image):
    result = 0
    for cell in range(9):
        x, y = divmod(cell, 3) if image & 4 else (cell % 3, cell // 3)
        x, y = 2 - x if image & 1 else x, 2 - y if image & 2 else y
        result |= (cells >> cell & 1) << 3 * y + x
    return result


IMAGES = [[turned(cells, image) for cells in range(512)] for image in range(1, 8)]


def seen_as(image, pieces):
    return image[pieces & BOARD] | image[pieces >> 9 & BOARD] << 9 | image[pieces >> 18] << 18


def covered(position, size):
    """The cells that have a larger piece."""
    larger = (position[0] | position[1]) >> 9 * size + 9
    return (larger | larger >> 9) & BOARD


def visible(position, player):
    cells = 0
    for size in range(3):
        cells |= position[player] >> 9 * size & BOARD & ~covered(position, size)
    return cells


@negastore.compiled
class Gobblers:
    max_value = 1

    def __init__(self, sizes: int = 3, pieces: int = 2):
        if not (1 <= sizes <= 3 and 1 <= pieces <= 4):
            raise ValueError("there are 1 to 3 sizes, with 1 to 4 pieces of each")
        self.sizes, self.pieces = sizes, pieces

    def start(self):
        return 0, 0

    def value(self, position):
        if HAS_LINE[visible(position, 0)]:
            return 1
        return -1 if HAS_LINE[visible(position, 1)] else None

    def moves(self, position):
        mine, theirs = position
        found = []
        for size in range(self.sizes):
            own, above = mine >> 9 * size & BOARD, covered(position, size)
            taken = above | (mine | theirs) >> 9 * size
            sources = own & ~above | (own.bit_count() < self.pieces) << HAND
            for source in range(10):
                if sources >> source & 1:
                    found += [(size, source, to) for to in range(9) if not taken >> to & 1]
        return found

    def play(self, position, move):
        (mine, theirs), (size, source, target) = position, move
        return theirs, mine ^ (1 << source & BOARD | 1 << target) << 9 * size

    def tier(self, position):
        return position[0].bit_count() + position[1].bit_count()

    def symmetries(self, position):
        return [(seen_as(image, position[0]), seen_as(image, position[1])) for image in IMAGES]

    def move_name(self, move):
        size, source, target = move
        cells = ["abc"[cell % 3] + str(cell // 3 + 1) for cell in (source, target) if cell != HAND]
        return "SML"[size] + "-".join(cells)
