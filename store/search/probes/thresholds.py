"""Which null-window test narrows a range of values best."""

from ...values import INFINITY

LOPSIDED = 9
"""A value this far from 0 is lopsided."""


def next_threshold(low: int, high: int, bounded: bool) -> int:
    """The `t` with `low < t <= high` for which "is the value at least `t`?" is best asked next.

    Positions tend to be close, and tests next to 0 reuse each other's work, so those go outwards
    one by one. A `bounded` search stops where a score is out of reach, so it first rules out
    lopsided values, which is quick. In any other, each test goes to the game's end.
    """
    middle = (low + high + 1) // 2
    if low >= LOPSIDED:
        return min(middle, 2 * low)
    if high <= -LOPSIDED:
        return max(middle, 2 * high)
    if bounded and LOPSIDED <= high < INFINITY:
        return max(LOPSIDED, high // 2)
    if bounded and -INFINITY < low <= -LOPSIDED:
        return min(1 - LOPSIDED, low // 2)
    return min(max(1, low + 1), high)
