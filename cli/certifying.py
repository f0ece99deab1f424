"""The commands that write a certificate, and the program that checks one."""

import sys
from typing import Annotated

from typer import Argument

import negastore

from . import options
from .output import counted, print_json, say, size_text, time_text, warn
from .progress import watching


def certify(
    db: options.Db,
    file: Annotated[str, Argument(metavar="FILE", help="The certificate to write.")],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    trust: Annotated[
        str | None,
        options.text("--trust", "symmetries,bounds", "Methods that the checker may rely on too."),
    ] = None,
    max_time: options.MaxTime = None,
    max_batches: options.MaxBatches = None,
    batch_size: options.BatchSize = None,
    memory: options.Memory = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Solve a position, and write a proof that can be checked without negastore."""
    with (
        negastore.open(db, game, lazy=True, same_rules=same_rules) as store,
        watching() as progress,
    ):
        position = options.reached(store, position, moves)
        made = store.certify(
            file, position, trust=trust or (), max_time=max_time, max_batches=max_batches,
            batch_size=batch_size, memory=memory, workers=workers, scheduler=scheduler,
            progress=progress,
        )  # fmt: skip
    if json:
        print_json(made.as_json())
    elif made.file is not None:
        size = f"{counted(made.positions or 0, 'position')} in {size_text(made.bytes or 0)}"
        say(f"Wrote {made.file}, which proves the value {made.value}: {size}. To check it:")
        say("  negastore checker > check.py")
        say(f"  python check.py {made.file} {made.game}")
    if made.file is None:
        why = "at the limit" if made.run.stopped == "limit" else "by a signal"
        warn(f"Stopped {why} after {time_text(made.run.seconds)}. No file was written.")


def checker() -> None:
    """Print the program that checks certificates. It needs only Python."""
    sys.stdout.write(negastore.checker())
