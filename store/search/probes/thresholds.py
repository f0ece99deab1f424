"""Which null-window test narrows a range of values best."""

from ...values import INFINITY

LOPSIDED = 9
"""A value this far from 0 is lopsided."""


def next_threshold(low: int, high: int) -> int:
    """The `t` with `low < t <= high` for which "is the value at least `t`?" is best asked next.

    A lopsided value is quickly proved or ruled out, so that comes first. Other positions tend to
    be close, and tests next to 0 reuse each other's work, so those go outwards one by one.
    """
    middle = (low + high + 1) // 2
    if low >= LOPSIDED:
        return min(middle, 2 * low)
    if high <= -LOPSIDED:
        return max(middle, 2 * high)
    if LOPSIDED <= high < INFINITY:
        return max(LOPSIDED, high // 2)
    if -INFINITY < low <= -LOPSIDED:
        return min(1 - LOPSIDED, low // 2)
    return min(max(1, low + 1), high)
