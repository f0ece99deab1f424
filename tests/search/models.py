"""The reference's random graphs as games of each kind, and their wins by the definition."""

import math

import numba
import numpy as np

import negastore
from tests.reference import random_model

ROW, EXTRA_TURN = 8, 1 << 20
VALUE, COUNT, CHILDREN = range(3)


def model_of(seed, loops):
    """Most nodes lose their moves to the end, so that wins are long."""
    model = random_model(seed, 20 + seed % 40, loops=loops)
    for number, (node, edges) in enumerate(model.moves.items()):
        inner = [edge for edge in edges if edge[0] in model.moves]
        model.moves[node] = inner if inner and number % 5 < 4 else edges
    return model


class Plain:
    def __init__(self, seed: int, loops: bool, guesses: bool = False):
        self.seed, self.loops, self.guesses = seed, loops, guesses
        self.model = model_of(seed, loops)
        self.max_value = self.model.max_value
        if guesses:
            self.estimate = lambda node: int(node[1:]) * 7 % 5 / 2 - 1

    def start(self):
        return "n0"

    def moves(self, node):
        return (child for child, _ in self.model.moves[node])

    def play(self, node, child):
        return child

    def same_player(self, node, move, child):
        return (child, True) in self.model.moves[node]

    def value(self, node):
        return self.model.values.get(node)


@numba.njit(cache=True)
def _moves(params, state, out):
    count = np.int64(params[np.int64(state[0]) * ROW + COUNT])
    for move in range(count):
        out[move] = move
    return count


@numba.njit(cache=True)
def _play(params, state, move, child):
    edge = np.int64(params[np.int64(state[0]) * ROW + CHILDREN + move])
    child[0] = edge % EXTRA_TURN
    return edge >= EXTRA_TURN


@numba.njit(cache=True)
def _value(params, state):
    return np.int64(params[np.int64(state[0]) * ROW + VALUE])


@numba.njit(cache=True)
def _key(params, table, state):
    return table[np.int64(state[0])]


@numba.njit(cache=True)
def _estimate(params, state):
    return np.int64(state[0]) * 7 % 5 / 2 - 1


class Kernels(negastore.CompiledGame):
    max_moves = ROW - CHILDREN
    moves, play, value, key = map(staticmethod, (_moves, _play, _value, _key))

    def __init__(self, seed: int, loops: bool, guesses: bool = False):
        self.seed, self.loops, self.guesses = seed, loops, guesses
        self.take(model_of(seed, loops))
        self.estimate = _estimate if guesses else None

    def take(self, model):
        self.model, self.max_value = model, model.max_value
        self.names = [*model.moves, *model.values]
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.features = len(self.names)
        rows = np.zeros((len(self.names), ROW), np.int64)
        for row, name in zip(rows, self.names, strict=True):
            edges = [self.numbers[c] + same * EXTRA_TURN for c, same in model.moves.get(name, [])]
            fields = [model.values.get(name, negastore.ONGOING), len(edges), *edges]
            row[: len(fields)] = fields
        self.params = rows.ravel().view(np.uint64)
        return self

    def start(self):
        return "n0"

    def parse(self, text):
        return [self.numbers[text]]

    def format(self, state):
        return self.names[int(state[0])]


def plies_to_win(model, least):
    """For each node, and whether the winner moves there: the plies that winning so much takes."""
    plies = dict.fromkeys(((n, ours) for n in model.moves for ours in (True, False)), math.inf)
    for node, value in model.values.items():
        plies[node, True], plies[node, False] = (
            0 if v >= least else math.inf for v in (value, -value)
        )
    while True:
        before = dict(plies)
        for node, edges in model.moves.items():
            plies[node, True] = 1 + min(plies[child, same] for child, same in edges)
            plies[node, False] = 1 + max(plies[child, not same] for child, same in edges)
        if plies == before:
            return plies
