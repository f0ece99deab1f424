"""Quixo 4x4 on one int: 16 bits for the mover's tiles, and above them 16 for the opponent's."""

BOTH = 0x10001


def slides():
    """For each move: the tile that is taken, those that slide, how far, and where it comes back."""
    for cell in range(16):
        row, column = divmod(cell, 4)
        if row in (0, 3) or column in (0, 3):
            for end, step in (4 * row, 1), (4 * row + 3, -1), (column, 4), (12 + column, -4):
                if end != cell:
                    yield (
                        1 << cell,
                        sum(BOTH << at for at in range(end, cell, step)),
                        step,
                        1 << end,
                    )


SLIDES = tuple(slides())


def swapped(tiles, mask, distance):
    differ = (tiles ^ tiles >> distance) & mask
    return tiles ^ differ ^ differ << distance


def has_line(tiles):
    rows, columns = tiles & tiles >> 1, tiles & tiles >> 4
    straight = rows & rows >> 2 & 0x1111 or columns & columns >> 8
    return straight != 0 or tiles & 0x8421 == 0x8421 or tiles & 0x1248 == 0x1248


class Quixo:
    max_value = 1

    def start(self):
        return 0

    def moves(self, tiles):
        return [move for move in range(len(SLIDES)) if not tiles >> 16 & SLIDES[move][0]]

    def play(self, tiles, move):
        taken, sliding, step, back = SLIDES[move]
        slid = (tiles & sliding) << 4 + step >> 4
        tiles = tiles & ~(sliding | taken) | slid | back
        return tiles >> 16 | (tiles & 0xFFFF) << 16

    def value(self, tiles):
        return 1 if has_line(tiles & 0xFFFF) else -1 if has_line(tiles >> 16) else None

    def tier(self, tiles):
        return tiles.bit_count()

    def symmetries(self, tiles):
        least = tiles
        for _ in range(4):
            tiles = swapped(swapped(tiles, 0x0A0A0A0A, 3), 0x00CC00CC, 6)  # about a diagonal
            least = min(least, tiles)
            tiles = swapped(swapped(tiles, 0x0F0F0F0F, 4), 0x00FF00FF, 8)  # upside down
            least = min(least, tiles)
        return [least]
