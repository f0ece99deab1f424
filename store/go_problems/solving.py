"""The public `tsumego`: an ordinary solve of a problem's start and of each first move."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..api.results import ProgressCallback, Run
from ..api.store import Store
from ..api.store import open as open_store
from ..db import lifecycle
from ..db.location import MEMORY, Location
from ..errors import InputError
from ..limits import Limits, path_text, whole
from ..rules import registry
from ..rules.identity import Identity
from ..search.budget import FOR_PROBES, Memory
from ..tools.output import check_output
from .runs import Runs
from .solution import FATES, Fate, FirstMove, Framing, Solution, fate

if TYPE_CHECKING:
    from ..games.life_and_death import ProblemRules
    from ..games.life_and_death.framing import Frame

SMALL, START_PROOF_NODES = 9, 2000
"""Unless asked, a problem with more empty points gets only its start's proof whole, if so small."""


def tsumego(
    db: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    problem: int | None = None,
    to_play: str | None = None,
    target: str | None = None,
    region: str | None = None,
    out: str | os.PathLike[str] | None = None,
    proof_nodes: int | None = None,
    max_time: float | str | None = None,
    max_batches: int | None = None,
    batch_size: int | None = None,
    memory: int | str | None = None,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
    framed: Callable[[Framing], object] | None = None,
) -> Solution:
    """Solve a problem from an SGF file in the store `db`, creating or resuming it.

    `out` names an SGF file for the solution. `framed` is told how the problem was understood,
    before the search starts. `proof_nodes`, the limits and `progress` are as for `Store.solve`.
    """
    from ..games.life_and_death import load  # these import Numba
    from .record import write_record

    limits = Limits(max_time, max_batches, batch_size, memory, workers)
    db, file = path_text(db, "db"), path_text(file, "file")
    if not (framed is None or callable(framed)):
        raise InputError(f"framed must be a function, not {framed!r}.")
    proof_nodes = None if proof_nodes is None else whole(proof_nodes, "proof_nodes", 0)
    given = {"problem": problem, "to_play": to_play, "target": target, "region": region}
    rules = load(file, {k: str(v) for k, v in given.items() if v is not None}, 0)
    if out is not None:
        out = path_text(out, "out")
        check_output(out, file, None if db == MEMORY else Location(db).path)
    runs, table = Runs(limits, progress), Memory.divide(limits.memory, FOR_PROBES).table
    if db != MEMORY and (record := lifecycle.peek(location := Location(db))) is not None:
        stored = Identity.decode(record, location.label)
        rules = rules.read_as(stored)
        registry.check_same(stored, rules.identity)
        rules.kept = rules.solver(table)
        frame = _tried_again(rules, location.label, table)
    else:
        rules = rules.widened(table)
        rules.kept, frame = rules.solver(table), rules.game.frame
    framing = _framing(rules, frame)
    firsts = [move.position for move in rules.successors(rules.parse(""), "")]
    with open_store(db, rules, lazy=True) as store:
        if framed is not None:
            framed(framing)
        start, *after = runs.solve(store, ["", *firsts])
        defending = framing.to_play == framing.defender
        fates = {
            name: fate(child, not defending) for name, child in zip(firsts, after, strict=True)
        }
        threats = _ko_threats(store, rules, runs, [m for m in firsts if fates[m] == "ko"])
        moves = [FirstMove(name, fates[name], threats.get(name)) for name in firsts]
        solution = _solution(framing, fate(start, defending), moves, runs.total)
        runs.prefer(store, solution.correct_moves)
        _store_proofs(store, rules, runs, firsts, proof_nodes)
        solution = replace(solution, run=runs.total)
        if out is not None:
            write_record(Path(out), store, rules.game.frame.board, solution)
    return solution


def _tried_again(rules: "ProblemRules", label: str, memory: int) -> "Frame":
    """A store's keys depend on its frame, so one that is too tight cannot be widened."""
    from ..games.life_and_death.widening import tried

    frame = rules.game.frame
    if frame.unsettled is not None or "region" in rules.identity.options:
        return frame
    needed, unsettled, _ = tried(rules.solver(memory), memory)
    if needed:
        raise InputError(
            f"The frame in {label} is too tight: the answer depends on "
            f"{', '.join(frame.board.names(needed))}, which it leaves out. Start a new store."
        )
    return replace(frame, unsettled=unsettled)


def _framing(rules: "ProblemRules", frame: "Frame") -> Framing:
    from ..games.life_and_death.openings import assumptions

    target, region = map(frame.board.names, (frame.target, frame.region))
    diagram, notes = rules.draw(rules.parse("")), list(rules.remarks)
    assumed = list(assumptions(frame))
    return Framing(
        frame.to_play, frame.defender, target, region, diagram, notes, assumptions=assumed
    )


def _ko_threats(store: Store, rules: "ProblemRules", runs: Runs, kos: list[str]) -> dict[str, int]:
    """For each first move, go from even threats to the least lead with which its player wins."""
    from ..games.life_and_death.kernels import MAX_THREATS

    game, found = rules.game, {}
    defending = game.frame.to_play == game.frame.defender
    leads, last = dict.fromkeys(kos, 0), dict[str, bool]()
    while leads:
        counted = [
            rules.format(game.with_threats(rules.parse(move), lead if defending else -lead))
            for move, lead in leads.items()
        ]
        for move, child in zip(list(leads), runs.solve(store, counted), strict=True):
            lead = leads.pop(move)
            if (status := fate(child, not defending)) is None:
                continue
            wins = (status != "dead") == defending
            if last.setdefault(move, wins) != wins or abs(lead) == MAX_THREATS:
                found[move] = lead if wins else lead + 1
            else:
                leads[move] = lead - 1 if wins else lead + 1
    return found


def _store_proofs(
    store: Store, rules: "ProblemRules", runs: Runs, firsts: list[str], most: int | None
) -> None:
    """Storing a large problem's proofs takes many times as long as finding them."""
    frame = rules.game.frame
    if most is None and len(frame.board.empty(frame.region)) > SMALL:
        runs.solve(store, [""], START_PROOF_NODES)
    elif most != 0:
        runs.solve(store, ["", *firsts], most)


def _solution(framing: Framing, status: Fate | None, moves: list[FirstMove], run: Run) -> Solution:
    known = [move.status for move in moves if move.status is not None]
    if len(known) == len(moves):  # the start's own bounds cannot tell seki from a loop beside it
        status = sorted(known, key=FATES.index)[-1 if framing.to_play == framing.defender else 0]
    best = [move.move for move in moves if status is not None and move.status == status]
    return Solution(**vars(framing), status=status, best_moves=best, moves=moves, run=run)
