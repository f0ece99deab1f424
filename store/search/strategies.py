"""Which search does what, from the options that a user gives."""

import sys
from functools import partial
from numbers import Real

from ..errors import InputError
from ..limits import whole
from ..rules.interface import Rules
from ..rules.zobrist import checked_seed
from ..values import Id
from .budget import FOR_BOTH, FOR_GRAPH, FOR_PROBES, for_tablebase
from .engine import Strategy
from .full import solve_fully
from .job import Job
from .probes import can_probe
from .proof.search import Prover
from .uct import DEFAULT_EXPLORATION
from .uct.scoring import find_evaluator
from .uct.search import Uct

PROOF_NODES = 250_000


def solving(
    rules: Rules, strategy: str, probe_nodes: int | None, proof_nodes: int | None
) -> Strategy:
    allowance = None if probe_nodes is None else whole(probe_nodes, "probe_nodes", 0)
    most = PROOF_NODES * rules.stores_proofs if proof_nodes is None else proof_nodes
    most = min(whole(most, "proof_nodes", 0), 2**56)
    if strategy == "full":
        return Strategy("full", solve_fully)
    if strategy == "tablebase":
        from .tabulating import tabulate

        shares = for_tablebase(processes=rules.objects is not None)
        return Strategy("tablebase", partial(tabulate, shares=shares), shares, reclaims=True)
    if strategy != "proof":
        raise InputError(f"There is no strategy {strategy!r}. Choose proof, full or tablebase.")
    shares = FOR_BOTH if rules.identity.loops and not rules.has_solver else FOR_PROBES
    probing = allowance != 0 and can_probe(rules)
    return Strategy("proof", Prover(allowance, most), shares if probing else FOR_GRAPH)


def uct(
    playouts: int, seed: int, exploration: float, evaluator: object, *, restart: bool
) -> Strategy:
    if not isinstance(exploration, Real) or not 0 <= exploration <= sys.float_info.max:
        raise InputError(f"exploration must be a number of at least 0, not {exploration!r}.")
    play_out = Uct(
        whole(playouts, "playouts", 0), checked_seed(seed),
        None if exploration is DEFAULT_EXPLORATION else float(exploration),
        None if evaluator is None else find_evaluator(evaluator), restart,
    )  # fmt: skip

    def search(job: Job, root: Id) -> None:
        play_out(job, root)
        # A value that came from a probe has no move to go with it yet.
        if (node := job.graph.node(root)).final and not node.solved:
            Prover(None, 0)(job, root)

    return Strategy("uct", search, concludes=False)
