"""Kalah, which has scores and extra turns. A side is its pits and then its store, a byte each."""


def count(side, pit):
    return side >> 8 * pit & 255


class Kalah:
    max_value = 100
    loops = False

    def __init__(self, pits=4, seeds=3):
        self.pits, self.seeds = pits, seeds

    def start(self):
        side = sum(self.seeds << 8 * pit for pit in range(self.pits))
        return side, side  # the mover's comes first

    def moves(self, sides):
        pits = [pit for pit in range(self.pits - 1, -1, -1) if count(sides[0], pit)]
        again = [pit for pit in pits if self.same_player(sides, pit, sides)]
        return again + [pit for pit in pits if pit not in again]

    def same_player(self, sides, pit, child):
        return (pit + count(sides[0], pit)) % (2 * self.pits + 1) == self.pits

    def play(self, sides, pit):
        mine, theirs = sides
        seeds, n = count(mine, pit), self.pits
        mine -= seeds << 8 * pit
        for _ in range(seeds):
            pit = (pit + 1) % (2 * n + 1)
            if pit <= n:
                mine += 1 << 8 * pit
            else:
                theirs += 1 << 8 * (pit - n - 1)
        if pit < n and count(mine, pit) == 1 and count(theirs, n - 1 - pit):
            taken = count(theirs, n - 1 - pit)
            mine += (taken + 1 << 8 * n) - (1 << 8 * pit)
            theirs -= taken << 8 * (n - 1 - pit)
        return (mine, theirs) if pit == n else (theirs, mine)

    def value(self, sides):
        in_play = (1 << 8 * self.pits) - 1
        if sides[0] & in_play and sides[1] & in_play:
            return None
        return sum([count(sides[0], pit) - count(sides[1], pit) for pit in range(self.pits + 1)])
