"""The command that solves a life-and-death problem."""

from typing import Annotated

from typer import Argument

import negastore

from . import options
from .output import counted, print_json, print_table, say, time_text, warn
from .progress import watching

COLOURS = {"B": "Black", "W": "White"}


def tsumego(
    db: options.Db,
    file: Annotated[str, Argument(metavar="FILE.sgf", help="The problem.")],
    problem: Annotated[
        int | None, options.count("--problem", 1, "Which of the file's problems; by default 1.")
    ] = None,
    to_play: Annotated[
        str | None, options.text("--to-play", "B|W", "Who moves first; by default as in the file.")
    ] = None,
    target: Annotated[
        str | None, options.text("--target", "POINT", "A stone of the chain to kill or save.")
    ] = None,
    region: Annotated[
        str | None, options.text("--region", "A1-G5", "Where to play; join rectangles with +.")
    ] = None,
    out: Annotated[
        str | None, options.text("--out", "FILE.sgf", "Write the solution, with refutations.")
    ] = None,
    proof_nodes: options.ProofNodes = None,
    max_time: options.MaxTime = None,
    max_batches: options.MaxBatches = None,
    batch_size: options.BatchSize = None,
    memory: options.Memory = None,
    workers: options.Workers = None,
    json: options.Json = False,
) -> None:
    """Solve a Go life-and-death problem for every first move. Run it again to resume."""

    def framed(framing: negastore.Framing) -> None:
        for note in framing.notes:
            warn(note)
        if not json:
            _show_framing(framing)

    with watching() as progress:
        solution = negastore.tsumego(
            db, file, problem=problem, to_play=to_play, target=target, region=region, out=out,
            max_time=max_time, max_batches=max_batches, batch_size=batch_size, memory=memory,
            proof_nodes=proof_nodes, workers=workers, progress=progress, framed=framed,
        )  # fmt: skip
    if json:
        print_json(solution.as_json())
    else:
        _show_solution(solution)


def _show_framing(framing: negastore.Framing) -> None:
    say(framing.diagram)
    say(
        f"{COLOURS[framing.defender]} defends the stones in capitals. Commas lie outside the fight."
    )
    print("If that is wrong, give --to-play, --target or --region.\n", flush=True)


def _show_solution(solution: negastore.Solution) -> None:
    group, player = f"{COLOURS[solution.defender]}'s group", COLOURS[solution.to_play]
    say(f"{group}: {solution.status or 'not known yet'}")
    if best := solution.correct_moves:
        say(f"Best for {player}: {', '.join(best)}")
    elif solution.status == ("dead" if solution.to_play == solution.defender else "alive"):
        say(f"Nothing works for {player}. Every first move comes to the same.")
    elif solution.status == "ko" and solution.run.stopped != "done":
        say(f"Which ko is best for {player} is not known yet.")
    elif "pass" in solution.best_moves:
        say(f"{player} needs no move: a pass does as well.")
    for assumption in solution.assumptions:
        say(f"Assumed: {assumption}")
    say()
    ranks = [best, solution.best_moves, [move.move for move in solution.moves if move.status]]
    moves = sorted(solution.moves, key=lambda move: [move.move not in rank for rank in ranks])
    rows = [[move.move, move.status or "?", _threats(move)] for move in moves]
    columns = 3 if any(move.ko_threats is not None for move in moves) else 2
    headings = ["first move", group, f"{player}'s lead in ko threats to win"]
    print_table(headings[:columns], (row[:columns] for row in rows))
    run = solution.run
    work = f"{counted(run.expanded, 'position')} expanded in {time_text(run.seconds)}."
    warn(work if run.stopped == "done" else f"Stopped with {work} Run it again to go on.")


def _threats(move: negastore.FirstMove) -> str:
    return "" if move.ko_threats is None else str(move.ko_threats)
