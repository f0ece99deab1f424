"""Domineering with stronger bounds and an estimate, which are enough for 8x8."""

import domineering_bits

import negastore


@negastore.compiled
class Domineering(domineering_bits.Domineering):
    def sure(self, empty, player, first):
        """How many moves the player gets, whatever the other does: the safe ones, and every second
        one of some further dominoes, no two of which one move can spoil."""
        step, across = self.step(player), self.step(1 - player)
        theirs = self.spots(empty, 1 - player)
        hidden, safe, open_ = empty & ~(theirs | theirs << across), 0, 0
        while spots := self.spots(hidden, player):
            domino = spots & -spots
            domino |= domino << step
            hidden, empty, safe = hidden & ~domino, empty & ~domino, safe + 1
        while spots := self.spots(empty, player):
            domino = spots & -spots
            domino |= domino << step
            empty, open_ = empty & ~(domino | domino << across | domino >> across), open_ + 1
        return safe + (open_ + first) // 2

    def bounds(self, position):
        empty, player = position
        if self.sure(empty, player, 1) > self.most(empty, 1 - player):
            return 1, 1
        if self.sure(empty, 1 - player, 0) >= self.most(empty, player):
            return -1, -1
        return -1, 1

    def estimate(self, position):
        empty, player = position
        mine = self.most(empty, player) + self.safe(empty, player)
        theirs = self.most(empty, 1 - player) + self.safe(empty, 1 - player)
        return (mine - theirs) / (self.rows * self.columns)
