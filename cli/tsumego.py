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
    max_time: options.MaxTime = None,
    max_batches: options.MaxBatches = None,
    batch_size: options.BatchSize = None,
    memory: options.Memory = None,
    workers: options.Workers = None,
    json: options.Json = False,
) -> None:
    """Solve a Go life-and-death problem for every first move. Run it again to resume."""

    told: list[str] = []

    def tell(framing: negastore.Framing) -> None:
        for note in framing.notes[len(told) :]:
            told.append(note)
            warn(note)

    def framed(framing: negastore.Framing) -> None:
        tell(framing)
        if not json:
            _show_framing(framing)

    with watching() as progress:
        solution = negastore.tsumego(
            db, file, problem=problem, to_play=to_play, target=target, region=region, out=out,
            max_time=max_time, max_batches=max_batches, batch_size=batch_size, memory=memory,
            workers=workers, progress=progress, framed=framed,
        )  # fmt: skip
    if json:
        print_json(solution.as_json())
    else:
        _show_solution(solution)
    tell(solution)


def _show_framing(framing: negastore.Framing) -> None:
    say(framing.diagram)
    say(
        f"{COLOURS[framing.defender]} defends the stones in capitals. Commas lie outside the fight."
    )
    print("If that is wrong, give --to-play, --target or --region.\n", flush=True)


def _show_solution(solution: negastore.Solution) -> None:
    group, best = f"{COLOURS[solution.defender]}'s group", solution.best_moves
    say(f"{group}: {solution.status or 'not known yet'}")
    if len(best) == len(solution.moves):
        say("Every first move comes to the same.")
    elif best:
        say(f"Best for {COLOURS[solution.to_play]}: {', '.join(best)}")
    say()
    moves = sorted(solution.moves, key=lambda move: (move.move not in best, move.status is None))
    print_table(["first move", group], ([move.move, move.status or "?"] for move in moves))
    run = solution.run
    work = f"{counted(run.expanded, 'position')} expanded in {time_text(run.seconds)}."
    warn(work if run.stopped == "done" else f"Stopped with {work} Run it again to go on.")
