"""The weights by which searches for values rank moves. `compiled/habits.py` has the method.

They were chosen on Othello, Domineering, Kalah, Clobber, Breakthrough and Hex together.
"""

PLACES, TURNS = 32, 4
"""Later places in a game's order share one weight, and so do later turns to be tried."""
PLACE_PRIOR = 0.4
CODE_RATE, TURN_RATE, SHARED_RATE = 0.1, 0.01, 0.001
MOBILITY_WEIGHT = 2.0
"""For the log of the number of replies."""
ESTIMATE_WEIGHT = 1.1
PASSED_BEFORE = 3.0
"""For a move that has passed a lower test."""

LOOK_AHEAD_SHARE = 1 / 50
"""Of each ply's nodes. A long proof pays it at a dozen plies."""
MOST_AHEAD = 10


def plies_ahead(size: float, moves: int) -> int:
    """How far to search on `estimate` below each move, where the proof may take `size` nodes."""
    growth = max(moves, 4) ** 0.75
    plies, nodes = 0, moves * growth
    while nodes <= LOOK_AHEAD_SHARE * size and plies < MOST_AHEAD:
        plies, nodes = plies + 1, nodes * growth
    return plies
