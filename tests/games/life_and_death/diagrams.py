"""Problems drawn as text: rows from a corner of the board, with x for Black and o for White."""

import string
import tempfile
from pathlib import Path

from negastore.games.life_and_death import load

LETTERS = "ABCDEFGHJKLMNOPQRST"
SIZE = 19
TURNS = range(8)


def turned(x, y, turn):
    """A point in one of the eight orientations. In the first, a diagram's corner is at A19."""
    x, y = (SIZE - 1 - x if turn & 1 else x), (SIZE - 1 - y if turn & 2 else y)
    return (y, x) if turn & 4 else (x, y)


def turned_name(name, turn):
    if name == "pass":
        return name
    x, y = turned(LETTERS.index(name[0]), SIZE - int(name[1:]), turn)
    return f"{LETTERS[x]}{SIZE - y}"


def setup(diagram, turn=0, swap=False):
    text = ""
    for sign, name in zip("ox" if swap else "xo", ("AB", "AW"), strict=True):
        points = [
            turned(x, y, turn)
            for y, row in enumerate(diagram.split())
            for x, stone in enumerate(row)
            if stone == sign
        ]
        values = ("".join(string.ascii_lowercase[at] for at in point) for point in points)
        text += name * bool(points) + "".join(f"[{value}]" for value in values)
    return text


def sgf(diagram, to_play="B", turn=0, swap=False, extra=""):
    return f"(;GM[1]FF[4]SZ[19]PL[{to_play}]{setup(diagram, turn, swap)}{extra})"


def rules(text, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.sgf")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(str(path), options, 0)
