"""Dobutsu shogi under Tanaka's rules, which has loops. A position is one int, seen by the mover."""

import negastore

CHICK, ELEPHANT, GIRAFFE, HEN, LION = 1, 2, 3, 4, 5
THEIRS = 8  # added to a piece of the other player
HANDS = 48  # cell c is in bits 4c..4c+3, with cell 0 on the far row; then six hand counts of 2 bits
DROP = 12  # a move is 16 * source + target, and source DROP + n drops the piece n + 1

STEPS = {
    CHICK: [(0, -1)],
    ELEPHANT: [(-1, -1), (1, -1), (-1, 1), (1, 1)],
    GIRAFFE: [(0, -1), (0, 1), (-1, 0), (1, 0)],
    HEN: [(0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (1, -1)],
    LION: [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y],
}


def at(position, cell):
    return position >> 4 * cell & 15


@negastore.compiled
class Dobutsu:
    max_value = 1

    def __init__(self, drops: bool = True):
        self.drops = drops
        self.reach = [0] * 72  # for 12 * piece + cell, a bit for each cell that it attacks
        for piece, steps in STEPS.items():
            for cell in range(12):
                for dx, dy in steps:
                    x, y = cell % 3 + dx, cell // 3 + dy
                    if 0 <= x < 3 and 0 <= y < 4:
                        self.reach[12 * piece + cell] |= 1 << 3 * y + x

    def start(self):
        cells = [GIRAFFE + THEIRS, LION + THEIRS, ELEPHANT + THEIRS, 0, CHICK + THEIRS, 0]
        cells += [0, CHICK, 0, ELEPHANT, LION, GIRAFFE]
        return sum(piece << 4 * cell for cell, piece in enumerate(cells))

    def value(self, position):
        attacked = lion = 0
        for cell in range(12):
            piece = at(position, cell)
            if piece == LION + THEIRS:
                lion = cell
            elif 0 < piece < THEIRS:
                attacked |= self.reach[12 * piece + cell]
        if attacked >> lion & 1:
            return 1
        if lion >= 9:
            return -1
        return None

    def moves(self, position):
        mine = empty = 0
        for cell in range(12):
            piece = at(position, cell)
            if piece == 0:
                empty |= 1 << cell
            elif piece < THEIRS:
                mine |= 1 << cell
        found = []
        for source in range(15):
            targets = 0
            if source >= DROP:
                if position >> HANDS + 2 * (source - DROP) & 3:
                    targets = empty
            elif mine >> source & 1:
                targets = self.reach[12 * at(position, source) + source] & ~mine
            if targets:
                for target in range(12):
                    if targets >> target & 1:
                        found.append(16 * source + target)
        return found

    def play(self, position, move):
        source, target = move // 16, move % 16
        if source >= DROP:
            piece = source - DROP + 1
            position -= 1 << HANDS + 2 * (source - DROP)
        else:
            piece, taken = at(position, source), at(position, target) & 7
            position &= ~(15 << 4 * source | 15 << 4 * target)
            if taken and self.drops:
                position += 1 << HANDS + 2 * (0 if taken == HEN else taken - 1)
            if piece == CHICK and target < 3:
                piece = HEN
        position |= piece << 4 * target
        turned = (position >> HANDS & 63) << HANDS + 6 | (position >> HANDS + 6) << HANDS
        for cell in range(12):
            piece = at(position, cell)
            if piece:
                turned |= (piece ^ THEIRS) << 4 * (11 - cell)
        return turned

    def symmetries(self, position):
        left, right = position & 0x00F00F00F00F, position & 0xF00F00F00F00
        return [position ^ left ^ right | left << 8 | right >> 8]

    def move_name(self, move):
        source, target = move // 16, move % 16
        start = (
            "CEG"[source - DROP] + "*"
            if source >= DROP
            else f"{'abc'[source % 3]}{source // 3 + 1}"
        )
        return f"{start}{'abc'[target % 3]}{target // 3 + 1}"

    def board(self, position):
        """Capitals are the mover's, and go up. The hands and their counts are at the sides."""
        rows = []
        for y in range(4):
            cells = "".join(".CEGHL...ceghl"[at(position, 3 * y + x)] for x in range(3))
            mine = position >> HANDS + 2 * (y - 1) & 3 if y > 0 else 0
            theirs = position >> HANDS + 6 + 2 * y & 3 if y < 3 else 0
            left = f"{theirs}{'ceg'[y]}" if theirs else ""
            right = f"{'CEG'[y - 1]}{mine}" if mine else ""
            rows.append(f"{left:3}{cells}{right:>3}")

        def cell(place):
            return (7, place - DROP + 1) if place >= DROP else (3 + place % 3, place // 3)

        clicks = {move: [cell(move // 16), cell(move % 16)] for move in self.moves(position)}
        labels = {"columns": "   abc   ", "row_labels": "1234"}
        return {"kind": "grid", "rows": rows, "clicks": clicks, **labels}
