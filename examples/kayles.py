"""Kayles, as Numba kernels on a word of bits."""

import numba
import numpy as np

import negastore
from negastore import ONGOING

# Bit i of the state's one word is set while pin i stands.
# Move 2 * i knocks down pin i, and move 2 * i + 1 its neighbour too.


@numba.njit(cache=True, nogil=True)
def moves(params, state, out):
    pins, count = np.int64(state[0]), 0
    for move in range(2 * np.int64(params[0])):
        hit = (3 if move % 2 else 1) << move // 2
        if pins & hit == hit:
            out[count] = move
            count += 1
    return count


@numba.njit(cache=True, nogil=True)
def play(params, state, move, child):
    child[0] = np.int64(state[0]) ^ (3 if move % 2 else 1) << move // 2
    return False


@numba.njit(cache=True, nogil=True)
def value(params, state):
    return ONGOING if state[0] else -1


@numba.njit(cache=True, nogil=True)
def key(params, table, state):
    result = np.uint64(0)
    for pin in range(len(table)):
        if np.int64(state[0]) >> pin & 1:
            result ^= table[pin]
    return result


class Kayles(negastore.CompiledGame):
    """Knock down one pin, or two neighbours. Whoever takes the last pin wins."""

    max_value = 1
    loops = False
    moves = staticmethod(moves)
    play = staticmethod(play)
    value = staticmethod(value)
    key = staticmethod(key)

    def __init__(self, pins: int = 12):
        if not 1 <= pins <= 60:
            raise ValueError("there must be 1 to 60 pins")
        self.pins = self.features = self.max_plies = pins
        self.max_moves = 2 * pins
        self.params = np.array([pins], np.uint64)

    def start(self):
        return "I" * self.pins

    def parse(self, text):
        if len(text) != self.pins or set(text) - set("I."):
            raise ValueError(f"write {self.pins} characters, each I or a dot")
        return np.array([sum(1 << pin for pin, mark in enumerate(text) if mark == "I")], np.uint64)

    def format(self, state):
        return "".join(".I"[int(state[0]) >> pin & 1] for pin in range(self.pins))

    def move_name(self, move):
        return f"{move // 2 + 1}+{move // 2 + 2}" if move % 2 else str(move // 2 + 1)
