"""What a proof claims of a node, and what it then needs of that node's children."""

from typing import NamedTuple

import numpy as np

from ...errors import Error, GameError
from ...evidence import NO_KEY, UNCOUNTED, Evidence
from ...rules.checks.users import is_users
from ...values import ONGOING, Array, Id, Keys
from ..job import Job
from ..probes import Question

CLAIM = np.dtype([("id", "i8"), ("threshold", "i8"), ("holds", "?"), ("within", "i8")])
"""That a node's value is at least a threshold, or that it is not. With loops, it is the winner's
claim, and is forced `within` so many plies."""

GROWTH = 4


class Goal(NamedTuple):
    """To learn whether a node's value is at least a threshold."""

    node: Id
    threshold: int


class TooHardError(Exception):
    """Finding a proof again has taken more search than it was allowed."""


class Children(NamedTuple):
    """A row for each move of some claimed nodes."""

    rows: Array
    keys: Keys
    states: Array
    same_player: Array
    values: Array


def handed_down(claims: Array, same_player: Array) -> Array:
    below = claims.copy()
    below["threshold"] = np.where(same_player, claims["threshold"], 1 - claims["threshold"])
    below["holds"] = claims["holds"] == same_player
    below["within"] = np.maximum(claims["within"] - 1, UNCOUNTED)
    return below


def evidence_for(job: Job, states: Array, claims: Array, max_nodes: int | None) -> Evidence:
    """Probe claims that are known to be true."""
    question = Question.at_least(claims["threshold"], claims["within"])
    found = job.probe_here(states, question, max_nodes).evidence
    if not (true := _borne_out(claims, found)).all():
        if max_nodes is not None:
            raise TooHardError
        raise contradiction(job, states[true.argmin()], "a new probe refutes a bound")
    return found


def contradiction(job: Job, state: Array, what: str) -> Error:
    """The error for a probe that disagrees with another, or with the graph."""
    cure = "negastore verify --deep"
    if not is_users(job.rules):
        return job.graph.damage(f"{what}. Run `{cure}`")
    return GameError(
        f"At position {job.rules.format(state)!r}, {what}. The game's methods must give the same "
        "answers every time, and positions that are equal or symmetric must play alike. If that "
        f"is so, run `{cure}`."
    )


def _borne_out(claims: Array, found: Evidence) -> Array:
    thresholds = claims["threshold"]
    return np.where(claims["holds"], found.low >= thresholds, found.high < thresholds)


def needed(
    job: Job, states: Array, claims: Array, children: Children, max_nodes: int | None
) -> tuple[Array, Array]:
    """The moves that the claims rest on, and the claims on their children.

    That is one move of a node whose claim holds, and every move of the others.
    """
    below = handed_down(claims[children.rows], children.same_player)
    over = children.values != ONGOING
    ends = over & ((children.values >= below["threshold"]) == below["holds"])
    chosen = np.full(len(claims), -1)
    chosen[children.rows[ends]] = np.flatnonzero(ends)

    if len(rows := np.flatnonzero(claims["holds"] & (chosen < 0))):
        found, best = (
            evidence_for(job, states[rows], claims[rows], max_nodes),
            np.zeros_like(chosen, "u8"),
        )
        best[rows], asked = found.best_key, np.zeros(len(claims), np.bool_)
        asked[rows], plies = True, claims["within"].copy()
        plies[rows] = found.plies
        below["within"] = np.maximum(plies[children.rows] - 1, UNCOUNTED)
        hinted = (best[children.rows] == children.keys) | (best[children.rows] == NO_KEY)
        _choose(job, children, below, np.flatnonzero(asked[children.rows] & hinted & ~over), chosen)

    if (lacking := claims["holds"] & (chosen < 0)).any():
        raise contradiction(job, states[lacking.argmax()], "a probe's move is none of its node's")
    moves = np.concatenate(
        [chosen[claims["holds"]], np.flatnonzero(~claims["holds"][children.rows])]
    )
    return moves, below[moves]


def _choose(job: Job, children: Children, below: Array, moves: Array, chosen: Array) -> None:
    """Of each node's candidates take the only one, or else the first that a probe bears out."""
    max_nodes = 1
    while len(moves):
        rows = children.rows[moves]
        alone = np.bincount(rows, minlength=len(chosen))[rows] == 1
        chosen[rows[alone]] = moves[alone]
        if not len(moves := moves[~alone]):
            break
        claims = below[moves]
        question = Question.at_least(claims["threshold"], claims["within"])
        probed = job.probe_here(children.states[moves], question, max_nodes)
        good = moves[_borne_out(claims, probed.evidence)][::-1]
        chosen[children.rows[good]] = good
        moves = moves[(chosen[children.rows[moves]] < 0) & (probed.nodes >= max_nodes)]
        max_nodes *= GROWTH
