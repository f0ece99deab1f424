"""The commands that search."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import negastore

from . import options
from .describe import show_positions
from .output import warn
from .progress import watching


def solve(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    positions: options.Positions = None,
    keep_going: options.KeepGoing = False,
    strategy: Annotated[
        Literal["proof", "full", "tablebase"],
        Option(
            help="Expand only what the proof needs; or every position that can be reached, and "
            "store those as nodes or packed."
        ),
    ] = "proof",
    probe_nodes: Annotated[
        int | None,
        options.count("--probe-nodes", 0, "Positions that one probe may search; 0 for no probes."),
    ] = None,
    proof_nodes: options.ProofNodes = None,
    shortest: Annotated[
        bool, Option("--shortest", help="Also prove how many plies best play lasts.")
    ] = False,
    depth: Annotated[
        int, options.count("--depth", 0, "Also solve every position within so many moves.")
    ] = 0,
    work_dir: Annotated[
        str | None, options.text("--work-dir", "DIR", "A folder for a tablebase's scratch files.")
    ] = None,
    max_time: options.MaxTime = None,
    max_batches: options.MaxBatches = None,
    batch_size: options.BatchSize = None,
    memory: options.Memory = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Prove a position's bounds. Run it again to resume."""
    options.at_most_one(position=position, positions=positions)
    options.at_most_one(moves=moves, positions=positions)
    with negastore.open(db, game, lazy=True, same_rules=same_rules) as store:
        position = options.reached(store, position, moves)
        with watching() as progress:
            settings: dict[str, Any] = {
                "strategy": strategy, "probe_nodes": probe_nodes, "max_time": max_time,
                "max_batches": max_batches, "batch_size": batch_size, "memory": memory,
                "workers": workers, "scheduler": scheduler, "progress": progress,
                "proof_nodes": proof_nodes, "shortest": shortest, "depth": depth,
                "work_dir": work_dir,
            }  # fmt: skip
            if positions is None:
                answers = [store.solve(position, **settings)]
            else:
                answers = store.solve_many(Path(positions), keep_going=keep_going, **settings)
        _show(store, answers, as_json=json, listed=positions is not None)


def uct(
    db: options.Db,
    playouts: Annotated[
        int, options.count("--playouts", 0, "The position's total, with those of earlier runs.")
    ],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    seed: Annotated[
        int, options.count("--seed", 0, "Decides the random playouts; by default 0.", "S")
    ] = 0,
    exploration: Annotated[
        float | None,
        Option(metavar="C", help="For means in [-1, 1].", show_default="2√2, or 1.25 with priors"),
    ] = None,
    evaluator: Annotated[
        str | None,
        options.text("--evaluator", "FILE.py:NAME", "A function that scores leaves."),
    ] = None,
    restart: Annotated[
        bool, Option("--restart", help="First drop all statistics and priors. Bounds stay.")
    ] = False,
    max_time: options.MaxTime = None,
    max_batches: options.MaxBatches = None,
    batch_size: options.BatchSize = None,
    memory: options.Memory = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Search a position by UCT. Run it again to resume."""
    with negastore.open(db, game, lazy=True, same_rules=same_rules) as store:
        position = options.reached(store, position, moves)
        with watching() as progress:
            answer = store.uct(
                position, playouts=playouts, seed=seed, exploration=exploration,
                evaluator=evaluator, restart=restart, max_time=max_time, max_batches=max_batches,
                batch_size=batch_size, memory=memory, workers=workers, scheduler=scheduler,
                progress=progress,
            )  # fmt: skip
        _show(store, [answer], as_json=json, listed=False)


def _show(
    store: negastore.Store, answers: list[negastore.Position], *, as_json: bool, listed: bool
) -> None:
    for note in store.notes:
        warn(note)
    show_positions(store, answers, as_json=as_json, listed=listed)
