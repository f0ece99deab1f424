"""The commands that look after a store."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

import negastore

from . import options
from .output import counted, print_json, say, size_parts


def verify(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    deep: Annotated[bool, Option("--deep", help="Search every probed bound again, too.")] = False,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Check every node against the rules, trusting no stored bound."""
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        result = store.verify(deep=deep, memory=memory)
        external = (found := store.status()).game.partition(":")[0] == "external"
    if json:
        print_json(result.as_json())
    elif result.ok:
        say(f"Verified {_sizes(result, found)}: no problems.")
        if result.trusted:
            cure = "your engine can check them" if external else "add --deep to search them again"
            source = "your engine" if external else "probes"
            say(f"It took {counted(result.trusted, 'bound')} from {source} on trust: {cure}.")
        if result.trusts:
            say("Some bounds rest on the game's own `bounds`, which it tested but cannot prove.")
    else:
        say("\n".join(["The store is not sound. Do not rely on its bounds.", *result.problems]))
    if not result.ok:
        raise Exit(1)


def export(
    db: options.Db,
    file: Annotated[str, Argument(metavar="FILE", help="Ends in .csv, .parquet or .dot.")],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    position: options.Position = None,
    moves: options.Moves = None,
    key: options.Key = None,
    depth: Annotated[
        int,
        options.count("--depth", 0, "For .dot: how many moves from the position; by default 3."),
    ] = 3,
    of: Annotated[
        Literal["positions", "tablebase", "visits"],
        Option(help="A row for each node, each entry of a tablebase, or each move that UCT met."),
    ] = "positions",
    value: Annotated[
        int | None, Option(metavar="V", help="Of a tablebase: only entries with this value.")
    ] = None,
    distance: Annotated[
        int | None, options.count("--distance", -1, "Of a tablebase: only those at this distance.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Write all positions as a table, or the graph near one for Graphviz."""
    options.at_most_one(position=position, key=key)
    options.at_most_one(moves=moves, key=key)
    with negastore.open(db, game, readonly=True, same_rules=same_rules) as store:
        position = options.reached(store, position, moves)
        only = {"value": value, "distance": distance}
        count = store.export(file, position, key=key, depth=depth, of=of, **only)
    if json:
        print_json({"file": file, "positions": count})
    else:
        say(f"Wrote {counted(count, 'move' if of == 'visits' else 'position')} to {file}.")


def copy(
    source: Annotated[str, Argument(metavar="SOURCE", help="A store, which may be in use.")],
    target: Annotated[str, Argument(metavar="TARGET", help="A new file, database or schema.")],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    zobrist_seed: Annotated[
        int | None, options.count("--zobrist-seed", 0, "Give every position a new key.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Copy a consistent snapshot, between SQLite and PostgreSQL too."""
    negastore.copy(source, target, zobrist_seed=zobrist_seed, game=game, same_rules=same_rules)
    _show_new(target, "Copied", as_json=json)


def merge(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE", help="Stores of one game, which may be in use.")
    ],
    target: Annotated[str, Argument(metavar="TARGET", help="A new file, database or schema.")],
    game: options.Game = None,
    same_rules: options.SameRules = False,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Unite stores in a new one, where each gains from what the others proved."""
    negastore.merge(sources, target, game=game, same_rules=same_rules, memory=memory)
    _show_new(target, "Merged into", as_json=json)


def _show_new(db: str, verb: str, *, as_json: bool) -> None:
    with negastore.open(db, readonly=True) as store:
        found = store.status()
    if as_json:
        print_json(found.as_json())
    else:
        say(f"{verb} {_sizes(found, found)}.")


def upgrade(
    db: options.Db,
    game: options.Game = None,
    same_rules: options.SameRules = False,
    json: options.Json = False,
) -> None:
    """Bring a store from an earlier release up to this one's format."""
    before, after = negastore.upgrade(db, game, same_rules=same_rules)
    if json:
        print_json({"from": before, "to": after})
    elif before == after:
        say(f"The store is up to date, at format {after}.")
    else:
        say(f"Upgraded the store from format {before} to {after}.")


def _sizes(graph: negastore.Status | negastore.Verification, status: negastore.Status) -> str:
    *others, last = size_parts(graph.nodes, graph.edges, status.entries)
    return f"{', '.join(others)} and {last}"
