"""Arguments and options that mean the same in every command."""

from collections import Counter
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from typer import Argument, BadParameter, Option
from typer.core import TyperCommand

import negastore


def text(flag: str, metavar: str, help: str) -> object:
    return Option(flag, metavar=metavar, help=help, show_default=False)


def count(flag: str, least: int, help: str, metavar: str = "N") -> object:
    def read(given: object) -> int:
        with suppress(InvalidOperation):
            number = Decimal(str(given))  # exact, where a float would round a seed
            if least <= number < Decimal("1e100") and number == int(number):
                return int(number)
        raise BadParameter(f"write a whole number of at least {least}, not {given!r:.60}.")

    return Option(flag, metavar=metavar, parser=read, help=help, show_default=False)


class Command(TyperCommand):
    """Refuses an option that is given twice, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not getattr(option, "is_flag", False):
                listable = f"{option.name}s" in (other.name for other in self.params)
                cure = f" List them in a file, for {option.opts[0]}s." if listable else ""
                ctx.fail(f"{option.opts[0]} is given more than once.{cure}")
        return super().parse_args(ctx, args)


Db = Annotated[str, Argument(metavar="DB", help="A SQLite file, or a postgresql:// URL.")]
Game = Annotated[
    str | None,
    text("--game", "GAME", "NAME, NAME:option=value,... or a file; see `negastore games`."),
]
SameRules = Annotated[
    bool, Option("--same-rules", help="The game's code was edited, but its rules are the same.")
]
Position = Annotated[str | None, text("--position", "P", "A position; by default the start.")]
Moves = Annotated[
    str | None, text("--moves", "MOVES", "Go on from there by these moves' names: 'c3 b2'.")
]
Positions = Annotated[
    str | None, text("--positions", "FILE", "A list or table of positions, or - for stdin.")
]
KeepGoing = Annotated[
    bool, Option("--keep-going", help="Answer a bad row of --positions by its error, and go on.")
]
Key = Annotated[str | None, text("--key", "HEX", "A stored position's key.")]
Think = Annotated[
    str | None,
    text("--think", "TIME", "Work out what the store lacks, for so long on each position: 5s."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]

MaxTime = Annotated[str | None, text("--max-time", "TIME", "Stop after so long: 90s, 10m, 2d.")]
MaxBatches = Annotated[int | None, count("--max-batches", 1, "Stop after so many batches.")]
ProofNodes = Annotated[
    int | None, count("--proof-nodes", 0, "Store the whole proof if it has at most so many nodes.")
]
BatchSize = Annotated[
    int | None,
    count("--batch-size", 1, "Expansions, or playouts, in a batch; by default about 2 s of them."),
]
Memory = Annotated[
    str | None, text("--memory", "SIZE", "Memory to use, like 2GB; by default a third of all.")
]
Workers = Annotated[
    int | None, count("--workers", 1, "Threads or processes that search; by default one a core.")
]
Scheduler = Annotated[
    str | None, text("--scheduler", "ADDRESS", "Run probes and playouts on this Dask cluster.")
]


def at_most_one(**given: object) -> None:
    flags = [f"--{name}" for name, value in given.items() if value not in (None, False)]
    if len(flags) > 1:
        raise negastore.InputError(f"Give {flags[0]} or {flags[1]}, not both.")


def reached(store: negastore.Store, position: str | None, moves: str | None) -> str | None:
    return position if moves is None else store.after(moves, position)
