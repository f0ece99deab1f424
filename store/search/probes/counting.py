"""How large a proof is, counted on a game's own objects, which is far quicker than packing them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import Error
from ...steps import Steps
from ...values import Array
from .entries import VALUES
from .null_window import target_of

if TYPE_CHECKING:
    from .interpreted import InterpretedProber

NODES_A_STEP = 200


def proof_fits(
    prober: "InterpretedProber", states: Array, claims: Array, most: int, max_nodes: int
) -> Steps[bool]:
    """Whether storing the proofs of some claims takes at most so many nodes, and so much search.

    `claims` have the fields `threshold`, `holds` and `within`. What the table lacks is left until
    last, since the count may be too high without it.
    """
    game, stop = prober.game, np.zeros(1, np.uint8)
    key_of = game.key or (lambda position: position)
    fields = claims[["threshold", "holds", "within"]].tolist()
    todo: list[Any] = [
        (p, key_of(p), *claim) for p, claim in zip(game.load(states), fields, strict=True)
    ]
    stored: set[Any] = set()
    seen: set[Any] = set()
    unknown: list[Any] = []
    try:
        while (todo or unknown) and len(stored) <= most:
            searching = not todo
            position, key, threshold, holds, within = claim = (todo or unknown).pop()
            if not searching:
                if (key, threshold) in seen or game.value(position) is not None:
                    continue
                seen.add((key, threshold))
                if len(seen) % NODES_A_STEP == 0:
                    yield
                moves = list(game.moves(position))
                children = [game.play(position, move) for move in moves]
                stored.update(keys := list(map(key_of, children)))
            if holds:
                target = int(target_of(threshold, within)) if prober.loops else threshold
                entry = prober.entries.tables[threshold if prober.loops else VALUES].get(key)
                if entry is None or entry[0] < target or entry[2] is None:
                    if not searching:
                        unknown.append(claim)
                        continue
                    entry, nodes = yield from prober.test(
                        position, threshold, target, max_nodes, stop
                    )
                    max_nodes -= nodes
                    if entry is None:
                        return False
                following = [(entry[2], key_of(entry[2]), entry[3])]
            else:
                turn = game.same_player
                following = [
                    (child, child_key, turn and turn(position, move, child))
                    for move, child, child_key in zip(moves, children, keys, strict=True)
                ]
            todo += [
                (child, child_key, threshold if same else 1 - threshold, holds == bool(same), 0)
                for child, child_key, same in following
            ]
    except (Error, MemoryError):
        raise
    except Exception as error:
        prober.refuse(error, position)
    return len(stored) <= most
