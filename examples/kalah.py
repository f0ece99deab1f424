"""Kalah on a NumPy array, with scores and extra turns."""

import numpy as np

import negastore


@negastore.compiled
class Kalah:
    """A position is the mover's pits and store, then the opponent's. The value is the lead."""

    loops = False

    def __init__(self, pits=4, seeds=2):
        self.pits, self.seeds = pits, seeds
        self.max_value = 2 * pits * seeds

    def start(self):
        return np.array(([self.seeds] * self.pits + [0]) * 2)

    def moves(self, board):
        return [pit for pit in range(self.pits - 1, -1, -1) if board[pit]]

    def sown(self, pit, seeds):
        return (pit + seeds) % (2 * self.pits + 1)  # which skips the opponent's store

    def play(self, board, pit):
        after, store = board.copy(), self.pits
        after[pit] = 0
        for seed in range(1, board[pit] + 1):
            after[self.sown(pit, seed)] += 1
        last = self.sown(pit, board[pit])
        if last == store:
            return after
        facing = 2 * store - last
        if last < store and after[last] == 1 and after[facing]:
            after[store] += after[facing] + 1
            after[last] = after[facing] = 0
        for cell in range(store + 1):
            after[cell], after[cell + store + 1] = after[cell + store + 1], after[cell]
        return after

    def same_player(self, board, pit, child):
        return self.sown(pit, board[pit]) == self.pits

    def value(self, board):
        mine, theirs = board[: self.pits + 1], board[self.pits + 1 :]
        return None if any(mine[:-1]) and any(theirs[:-1]) else sum(mine) - sum(theirs)

    def estimate(self, board):
        return (board[self.pits] - board[-1]) / self.max_value
