"""UCT on the stored graph."""

import math

UCB_EXPLORATION, PUCT_EXPLORATION = 2 * math.sqrt(2), 1.25


class _Default(float):
    """Shows as UCB1's constant, but stands for whichever suits the search."""


DEFAULT_EXPLORATION: float = _Default(UCB_EXPLORATION)
