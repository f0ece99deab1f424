"""Games as users write them, and ways to hand them over."""

import importlib.util
import sys

PILE = """\
class Pile:
    max_value = 1
    loops = False

    def __init__(self, size=10):
        self.size = size

    def start(self):
        return self.size

    def moves(self, pile):
        return [take for take in (1, 2, 3) if take <= pile]

    def play(self, pile, take):
        return pile - take

    def value(self, pile):
        return -1 if pile == 0 else None
"""

COMPILED_PILE = """\
import numba
import numpy as np

from negastore.rules.kernels.game import CompiledGame
from negastore.values import ONGOING


class Pile(CompiledGame):
    max_moves = 2
    features = 100

    @staticmethod
    @numba.njit
    def moves(params, state, out):
        if state[0] == 77:
            raise ValueError("unlucky")
        out[0], out[1] = 1, 2
        return 2 if state[0] > 1 else 1

    @staticmethod
    @numba.njit
    def play(params, state, move, child):
        child[0] = np.int64(state[0]) - move
        return False

    @staticmethod
    @numba.njit
    def value(params, state):
        return ONGOING if state[0] else -1

    @staticmethod
    @numba.njit
    def key(params, table, state):
        return table[state[0]]

    def parse(self, text):
        return [int(text)]

    def format(self, state):
        return str(state[0])
"""


def import_file(path, monkeypatch):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, path.stem, module)
    spec.loader.exec_module(module)
    return module


def install(folder, entry_point, monkeypatch):
    """Make a folder look like one that a package with this game was installed into."""
    info = folder / "own_game-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own-game\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[negastore.games]\n{entry_point}\n")
    monkeypatch.syspath_prepend(folder)
