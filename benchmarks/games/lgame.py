"""De Bono's L-game, which has loops. A position is three frozen sets."""

from itertools import product

CELLS = frozenset(product(range(4), repeat=2))
TRANSFORMS = [
    lambda x, y: (x, y),
    lambda x, y: (3 - x, y),
    lambda x, y: (x, 3 - y),
    lambda x, y: (3 - x, 3 - y),
    lambda x, y: (y, x),
    lambda x, y: (3 - y, x),
    lambda x, y: (y, 3 - x),
    lambda x, y: (3 - y, 3 - x),
]
LS = {
    frozenset(t(x + dx, y + dy) for x, y in [(0, 0), (0, 1), (0, 2), (1, 0)])
    for t in TRANSFORMS
    for dx in range(3)
    for dy in range(2)
}


class LGame:
    max_value = 1

    def start(self):
        return (
            frozenset({(1, 0), (2, 0), (2, 1), (2, 2)}),
            frozenset({(1, 1), (1, 2), (1, 3), (2, 3)}),
            frozenset({(0, 0), (3, 3)}),
        )

    def moves(self, pos):
        me, you, coins = pos
        for ell in LS:
            if ell != me and not ell & (you | coins):
                yield ell, coins
                for coin in coins:
                    for cell in CELLS - ell - you - coins:
                        yield ell, coins - {coin} | {cell}

    def play(self, pos, move):
        return pos[1], move[0], move[1]

    def value(self, pos):
        return None if any(self.moves(pos)) else -1

    def symmetries(self, pos):
        return [tuple(frozenset(t(*c) for c in part) for part in pos) for t in TRANSFORMS]
