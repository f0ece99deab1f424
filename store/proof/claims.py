"""What a proof claims of a position, and what that asks of the position's children."""

from typing import Any

import numpy as np

from ..evidence import UNCOUNTED
from ..values import Array

CLAIM = np.dtype([("node", "i8"), ("threshold", "i8"), ("holds", "?"), ("within", "i8")])
"""That a position's value is at least a threshold, or that it is not. Where plies are counted, it
is the winner's claim, and is forced `within` so many. A `Guide` numbers the nodes."""


def claims_on(nodes: Any, thresholds: Any, holds: Any, within: Any = UNCOUNTED) -> Array:
    """Each part is an array, or one number for all."""
    claims = np.empty(np.size(nodes), CLAIM)
    claims["node"], claims["threshold"] = nodes, thresholds
    claims["holds"], claims["within"] = holds, within
    return claims


def wins_on(nodes: Any, attacks: Any, within: Any = UNCOUNTED) -> Array:
    """That the mover wins where it `attacks`, and the opponent elsewhere."""
    return claims_on(nodes, attacks, attacks, within)


def handed_down(claims: Array, children: Array, same_player: Array) -> Array:
    """For some moves: what each must lead to, if the claim on its position is to rest on it."""
    thresholds = np.where(same_player, claims["threshold"], 1 - claims["threshold"])
    within = np.maximum(claims["within"] - 1, UNCOUNTED)
    return claims_on(children, thresholds, claims["holds"] == same_player, within)


def borne_out(claims: Array, low: Array, high: Array) -> Array:
    return np.where(claims["holds"], low >= claims["threshold"], high < claims["threshold"])


def names(claims: Array) -> list[tuple[int, int]]:
    """Two true claims with one name differ at most in their plies."""
    return list(zip(claims["node"].tolist(), claims["threshold"].tolist(), strict=True))
