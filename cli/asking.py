"""The commands that read. They all work while a solve is writing."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import negastore

from . import options
from .describe import show_moves, show_positions
from .output import counted, print_json, print_table, say, size_parts, size_text

ROOTS_SHOWN, RUNS_SHOWN = 10, 5

ENDINGS = {
    "terminal": "The game is over.",
    "loop": "The last move repeats a position, and play goes on for ever.",
    "unknown": "No best move is known from here: that takes more search, or a longer --think.",
}


def query(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    positions: options.Positions = None,
    keep_going: options.KeepGoing = False,
    key: options.Key = None,
    think: options.Think = None,
    json: options.Json = False,
) -> None:
    """Show what is known about a position and its moves."""
    options.at_most_one(position=position, positions=positions, key=key)
    options.at_most_one(moves=moves, positions=positions, key=key)
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        position = options.reached(store, position, moves)
        if positions is None:
            answers = [store.query(position, key=key, think=think)]
        else:
            answers = store.query_many(Path(positions), think=think, keep_going=keep_going)
        show_positions(store, answers, as_json=json, listed=positions is not None)
        if think and not json and positions is None and answers != [store.query(position, key=key)]:
            say("\nSome of this was worked out just now, and is not stored.")


def line(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    key: options.Key = None,
    think: options.Think = None,
    json: options.Json = False,
) -> None:
    """Show best play by both sides."""
    options.at_most_one(position=position, key=key)
    options.at_most_one(moves=moves, key=key)
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        position = options.reached(store, position, moves)
        best = store.line(position, key=key, think=think)
        if json:
            print_json(best.as_json())
            return
        if best.moves:
            show_moves(best.moves)
            say()
            for sentence in store.describe(best):
                say(sentence + "\n")
            if best.moves[-1].position is not None:
                say(store.draw(best.moves[-1].position) + "\n")
        say(ENDINGS[best.end])


def status(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    json: options.Json = False,
) -> None:
    """Show a store's game, sizes, roots, runs and writer."""
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        found = store.status()
    if json:
        print_json(found.as_json())
        return
    sizes = size_parts(found.nodes, found.edges, found.entries)
    sizes += [counted(found.batches, "batch", "es"), size_text(found.bytes)]
    say(f"Game    {found.game}\nSize    {', '.join(sizes)}\nWriter  {found.writer or 'none'}")
    if found.roots:
        say()
        roots = [(r.position or "(start)", r.low, r.high, r.final) for r in found.roots]
        print_table(("root", "low", "high", "final"), roots[:ROOTS_SHOWN])
        if len(roots) > ROOTS_SHOWN:
            say(f"and {len(roots) - ROOTS_SHOWN:,} more, in the view `roots`")
    if found.tablebases:
        say()
        packed = [
            (t.position or "(start)", t.positions, size_text(t.bytes)) for t in found.tablebases
        ]
        print_table(("tablebase", "positions", "size"), packed)
    if found.runs:
        say()
        print_table(
            ("run", "started (UTC)", "seconds", "expanded", "batches", "ended"),
            [
                (run.kind, f"{run.started_at:%Y-%m-%d %H:%M:%S}", run.seconds, run.expanded,
                 run.batches,
                 run.stopped or ("running" if run.running else "cut off"))
                for run in found.runs[-RUNS_SHOWN:]
            ],
        )  # fmt: skip
        if (last := found.runs[-1]).note and last.stopped != "done":
            say(f"\nAt its last batch: {last.note}")


def sql(
    db: options.Db,
    query: Annotated[
        str,
        Argument(metavar="QUERY", help="A SELECT on views such as positions, moves and roots."),
    ],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    json: options.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Run a read-only SQL query."""
    options.at_most_one(json=json, csv=csv)
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        rows = store.sql(query)
        if csv:
            rows.write_csv(sys.stdout)
        elif json:
            for row in rows:
                print_json(row)
        else:
            print_table(rows.columns, (list(row.values()) for row in rows))


def games(json: options.Json = False) -> None:
    """List the games, their options and how their positions are written."""
    for game in negastore.catalog():
        if json:
            print_json(game)
        else:
            say(f"{game['name']}: {game['about']}")
            say(f"    options:  {game['options'] or 'none'}\n    position: {game['position']}")
