"""How far searches for shortest wins have got, so that they resume."""

from operator import methodcaller
from typing import NamedTuple

import numpy as np

from ..db import schema
from ..db.database import dtype_of
from ..db.outbox import Outbox
from ..values import Array, Id


class Side(NamedTuple):
    """A node, and whose win is meant: its mover's if that `attacks`, or else the opponent's."""

    node: Id
    attacks: bool


class Horizon(NamedTuple):
    plies: int = 1
    """The win takes at least so many."""
    exact: bool = False
    """It takes just so many, and the graph has that win."""
    hard: bool = False
    """It is too much for one probe, and so is worked out from the node's children."""


def stored(outbox: Outbox, ids: Array) -> dict[Side, Horizon]:
    outbox.flush()
    found = outbox.database.select(schema.horizon, "id", ids)
    rows = zip(*(column.tolist() for column in found.values()), strict=True)
    return {Side(node, bool(attacks)): Horizon(*rest) for node, attacks, *rest in rows}


def save(outbox: Outbox, horizons: dict[Side, Horizon]) -> None:
    rows = np.array([(*side, *horizon) for side, horizon in sorted(horizons.items())], np.int64)
    columns = {
        column.name: values.astype(dtype_of(column))
        for column, values in zip(schema.horizon.c, rows.T, strict=True)
    }
    outbox.add(methodcaller("upsert", schema.horizon, columns))
