"""Positions' children as a tablebase needs them: without keys, moves or names.

Positions here are *rows*: those of the game's kernels if it has any, and otherwise its states.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..values import MAX_VALUE, ONGOING, Array, widen
from .checks.users import sample
from .interface import Kernels, Rules

FIRST_FAN_OUT = 8


class ChildRows(NamedTuple):
    """The first two have a row for each parent, and the others for each child that plays on."""

    counts: Array
    """int32."""
    ends: Array
    """int32: the most that the mover gets by a move that ends the game, or else `ONGOING`."""
    same_player: Array
    rows: Array
    """In the stored orientation, or as `Rules.tabled` turns them."""


def row_form(rules: Rules) -> int:
    """For rows that are to be stored. It differs if they mean something else; for states, 0."""
    rules.keep_rows()
    return 0 if (kernels := rules.kernels) is None else kernels.form or kernels.words


def rows_are_states(rules: Rules) -> bool:
    return (kernels := rules.kernels) is None or kernels.fit == kernels.stored


def rows_of(rules: Rules, states: Array) -> Array:
    return states if (kernels := rules.kernels) is None else kernels.fit(states)


def states_of(rules: Rules, rows: Array) -> Array:
    return rows if (kernels := rules.kernels) is None else kernels.stored(rows)


def child_rows(rules: Rules, rows: Array, enough: int) -> ChildRows:
    """That of positions that are not terminal. Rows may lack zero words at their end.

    Where a move ends the game with `enough`, the other moves may be left out.
    """
    found = _child_rows(rules, rows, enough)
    sample(rules, rows, partial(states_of, rules))
    return found


def row_tiers(rules: Rules, rows: Array) -> Array:
    """int64, for rows that are not terminal. Without tiers, all are in tier 0."""
    if rules.tiers is None or not len(rows):
        return np.zeros(len(rows), np.int64)
    if (kernels := rules.kernels) is None or kernels.tiers is None:
        return rules.tiers.of(states_of(rules, rows))
    try:
        return kernels.tiers(widen(rows, kernels.words))
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise rules.blame(error, states_of(rules, rows[:1])[0]) from error


def _child_rows(rules: Rules, rows: Array, enough: int) -> ChildRows:
    if (kernels := rules.kernels) is not None:
        rows = widen(rows, kernels.words)
        if kernels.children is not None:
            return ChildRows(*kernels.children(rows, enough))
        try:
            return _by_kernels(rules, kernels, rows, enough)
        except (Error, MemoryError):
            raise
        except Exception as error:
            states = states_of(rules, rows)
            rules.values(rules.expand(states).states)  # which raises with the very position
            raise rules.blame(error, states[0]) from error
    found = rules.expand(rows)
    values = rules.values(found.states)
    going, starts = values == ONGOING, np.cumsum(found.counts) - found.counts
    ends = np.maximum.reduceat(np.where(going | found.same_player, values, -values), starts)
    counts = np.add.reduceat(going, starts, dtype=np.int32)
    return ChildRows(counts, ends, found.same_player[going], found.states[going])


def _by_kernels(rules: Rules, kernels: Kernels, rows: Array, enough: int) -> ChildRows:
    from .kernels.children import BROKEN, generate, turn

    counts, ends = np.empty((2, len(rows)), np.int32)
    limit, parts = min(rules.identity.extreme, MAX_VALUE), []
    done, total, room = 0, 0, FIRST_FAN_OUT * len(rows) + kernels.max_moves
    while done < len(rows):
        codes, same_player = np.empty(room, np.int32), np.empty(room, np.bool_)
        children = np.empty((room, kernels.words), np.uint64)
        more = generate(
            kernels.moves, kernels.play, kernels.value, kernels.params, int(kernels.entries), limit,
            enough, rows[done:], codes, counts[done:], ends[done:], same_player, children,
        )  # fmt: skip
        if more == BROKEN:
            raise ValueError("the game broke its contract")
        made = int(counts[done : done + more].sum())
        parts.append((same_player[:made], children[:made]))
        done, total = done + more, total + made
        room = 2 * (total * (len(rows) - done) // done + kernels.max_moves if more else room)
    same_player, children = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts))  # noqa: B905
    if kernels.canonical is None:
        return ChildRows(counts, ends, same_player, rules.orient(children))
    turn(kernels.canonical, kernels.params, children)
    return ChildRows(counts, ends, same_player, children)
