"""Which search does what, from the options that a user gives."""

import os
import sys
from functools import partial
from numbers import Real

from ..errors import InputError
from ..limits import path_text, whole
from ..rules.interface import Rules
from ..rules.zobrist import checked_seed
from ..values import Id
from .budget import FOR_BOTH, FOR_COUNTING, FOR_GRAPH, FOR_PROBES, FOR_TWO_TABLES, for_tablebase
from .engine import Strategy
from .full import solve_fully
from .goal import Goal
from .job import Job
from .nearby import solve_nearby
from .proving.search import Prover
from .shortest.search import ShortestProver
from .uct.scoring import find_evaluator
from .uct.search import Uct

PROOF_NODES = 250_000


def solving(rules: Rules, goal: Goal) -> Strategy:
    """All but the proof search solve every position, with its distance, in any case."""
    strategy, probe_nodes, proof_nodes, shortest, depth, work_dir = goal
    depth = whole(depth, "depth", 0)
    max_nodes = None if probe_nodes is None else whole(probe_nodes, "probe_nodes", 0)
    most = PROOF_NODES * rules.stores_proofs if proof_nodes is None else proof_nodes
    most = min(whole(most, "proof_nodes", 0), 2**56)
    if strategy == "full":
        return Strategy("full", solve_fully)
    if strategy == "tablebase":
        from .tablebase_strategy import build_tablebase, remove_scratch

        shares = for_tablebase(processes=rules.objects is not None)
        build = partial(build_tablebase, shares=shares, work_dir=_folder(work_dir))
        return Strategy("tablebase", build, shares, tidy=remove_scratch, takes_turns=False)
    if strategy != "proof":
        raise InputError(f"There is no strategy {strategy!r}. Choose proof, full or tablebase.")
    if shortest:
        return _shortest(rules, max_nodes, most, depth)
    prover = Prover(max_nodes, most)

    def search(job: Job, root: Id) -> None:
        prover(job, root)
        solve_nearby(job, root, depth, Prover(max_nodes, 0))

    shares = FOR_BOTH if rules.counts_plies else FOR_PROBES
    return Strategy("proof", search, FOR_GRAPH if max_nodes == 0 else shares)


def _folder(given: str | os.PathLike[str] | None) -> str | None:
    if given is None:
        return None
    folder = os.path.abspath(os.path.expanduser(text := path_text(given, "work_dir")))
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise InputError(f"--work-dir must be a folder that you can write, and {text!r} is not.")
    return folder


def _shortest(rules: Rules, max_nodes: int | None, proof_nodes: int, depth: int) -> Strategy:
    if rules.identity.max_value != 1:
        raise InputError(
            f"--shortest is for games whose max_value is 1, and {rules.identity.name} has scores. "
            "For its distances, use --strategy full or --strategy tablebase."
        )
    if max_nodes == 0:
        raise InputError("--shortest works by probes, so --probe-nodes cannot be 0.")
    shares = FOR_COUNTING if rules.identity.loops else FOR_TWO_TABLES
    return Strategy("proof", ShortestProver(max_nodes, proof_nodes, depth), shares)


def uct(
    playouts: int, seed: int, exploration: float | None, evaluator: object, *, restart: bool
) -> Strategy:
    if exploration is not None and not (
        isinstance(exploration, Real) and 0 <= exploration <= sys.float_info.max
    ):
        raise InputError(f"exploration must be a number of at least 0, not {exploration!r}.")
    play_out = Uct(
        whole(playouts, "playouts", 0), checked_seed(seed),
        None if exploration is None else float(exploration),
        None if evaluator is None else find_evaluator(evaluator), restart,
    )  # fmt: skip

    def search(job: Job, root: Id) -> None:
        play_out(job, root)
        # A value that came from a probe has no move to go with it yet.
        if (node := job.graph.node(root)).final and not node.solved:
            Prover(None, 0)(job, root)
        play_out.finish(job, root)

    return Strategy("uct", search, concludes=False)
