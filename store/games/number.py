"""frostburn's number game, which has loops and no last position.

A move adds 2 or 4, or divides by a proper divisor. Whoever faces a number below 6 loses that
much. A state is the number, and a move is the number that it leads to.
"""

import re

import numpy as np

from ..errors import InputError
from ..native.jit import kernel
from ..rules.kernels.game import CompiledGame
from ..values import ONGOING, Array

LEAST_ONGOING = 6
GREATEST = 2**31 - 1
MOST_DIVISORS = 1600
"""Of any number up to `GREATEST`."""
BITS = 31
GREATEST_ASKED = GREATEST - 4
OUT_OF_RANGE = f"A move from a number above {GREATEST_ASKED} leads past 2^31-1, the game's limit."


@kernel
def _moves(params: Array, state: Array, out: Array) -> int:
    number = np.int64(state[0])
    if number > GREATEST_ASKED:
        raise InputError(OUT_OF_RANGE)
    count = 0
    divisor = 2
    while divisor * divisor <= number:
        if number % divisor == 0:
            out[count] = divisor
            count += 1
        divisor += 1
    for place in range(count - 1, -1, -1):
        if number // out[place] != out[place]:
            out[count] = number // out[place]
            count += 1
    out[count] = number + 2
    out[count + 1] = number + 4
    return count + 2


@kernel
def _play(params: Array, state: Array, move: int, child: Array) -> bool:
    child[0] = move
    return False


@kernel
def _value(params: Array, state: Array) -> int:
    number = int(np.int64(state[0]))
    return -number if number < LEAST_ONGOING else ONGOING


@kernel
def _key(params: Array, table: Array, state: Array) -> np.uint64:
    key = np.uint64(0)
    for bit in range(BITS):
        if np.int64(state[0]) >> bit & 1:
            key ^= table[bit]
    return key


class Number(CompiledGame):
    max_moves = MOST_DIVISORS
    features = BITS

    moves = staticmethod(_moves)
    play = staticmethod(_play)
    value = staticmethod(_value)
    key = staticmethod(_key)

    def start(self) -> str:
        return "13"

    def parse(self, text: str) -> Array:
        if (
            not re.fullmatch(r"\s*\d{1,10}\s*", text)
            or not 1 <= int(text.strip()) <= GREATEST_ASKED
        ):
            raise InputError(
                f"Cannot use the position {text!r}. Write a whole number from 1 to "
                f"{GREATEST_ASKED}, so that no move leads past 2^31-1."
            )
        return np.array([int(text.strip())], np.uint64)

    def format(self, state: Array) -> str:
        return str(state[0])

    def _objects(self, states: Array) -> list[int]:
        return list(map(int, states[:, 0]))
