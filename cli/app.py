"""The list of commands, and how errors and signals become exit statuses."""

import logging
import sys
from typing import Annotated

import typer

import negastore

from . import asking, certifying, options, playing, searching, serving, signals, tsumego, upkeep
from .output import hide_passwords, warn

FAILURE, BAD_INPUT = 1, 2

app = typer.Typer(
    help="Solve two-player games into a SQL database that survives any crash, and ask it things.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

COMMANDS = (
    searching.solve,
    searching.uct,
    tsumego.tsumego,
    asking.query,
    asking.line,
    playing.play,
    asking.status,
    asking.sql,
    upkeep.verify,
    certifying.certify,
    certifying.checker,
    upkeep.export,
    upkeep.copy,
    upkeep.merge,
    serving.serve,
    upkeep.upgrade,
    asking.games,
)
for command in COMMANDS:
    app.command(cls=options.Command)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"negastore {version('negastore')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Announcer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def run() -> object:
    """Carry out the command, and return its exit status."""
    hide_passwords()
    logger = logging.getLogger("negastore")
    logger.addHandler(_Announcer())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    status: object = 0
    try:
        app(prog_name="negastore")
    except SystemExit as leaving:
        status = leaving.code
    except negastore.Error as error:
        if signals.cut_short():  # whatever the signal was turned into
            raise
        warn(f"Error: {error}")
        status = BAD_INPUT if isinstance(error, negastore.InputError) else FAILURE
    except MemoryError:
        warn(
            "Error: Out of memory. Every committed batch is kept; run again with a lower --memory."
        )
        status = FAILURE
    except OSError as error:
        warn(f"Error: {error}.")
        status = FAILURE
    return status
