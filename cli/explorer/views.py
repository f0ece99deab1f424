"""What the page shows of a position, and of the store as a whole."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import negastore
from negastore import Move, Position, Status

from ..describe import UNNAMED
from ..opponent import is_guess, is_proven
from . import finding, words

ROOTS_SHOWN = 50
BATCHES_PLOTTED = 200


def view(
    store: negastore.Store, text: str | None, key: str | None, first: bool | None
) -> dict[str, Any]:
    """The newest batch, with all that thinking has found.

    `first` says whether the player who began is to move, which a position need not tell: the page
    knows it from the way that it came.
    """
    stored = _capped(finding.asked(store, text, key))
    text, start = stored.position, finding.start_of(store)
    if first is None and start is not None and text == start:
        first = True
    position = stored if text is None else _capped(_with_findings(store, stored))
    board, step = _board(store, text), finding.previous(store, stored)
    names = words.players(board, first)
    moves = [
        shown | {"fate": words.fate(move, board), "fresh": _proven(move) != _proven(old)}
        for shown, move, old in zip(
            _shown(position.moves, board), position.moves, stored.moves, strict=True
        )
    ]
    return {
        "position": position.as_json() | {"moves": moves},
        "verdict": words.verdict(position, board, store.max_value, names),
        "sentences": store.describe(position) if position.distance else [],
        "terms": words.terms(position, board),
        "players": None if names == UNNAMED else names,
        "first": first,
        "source": _source(stored, position),
        "is_guess": is_guess(position),
        "futile": words.is_futile(position, board, store.max_value),
        "max_value": store.max_value,
        "has_rules": start is not None,
        "board": board,
        "drawing": None if text is None else store.draw(text),
        "previous": step and _step(store, step),
    }


def _with_findings(store: negastore.Store, stored: Position) -> Position:
    """Statistics stay as the run has them, even where a value has since been worked out."""
    found = store.query(stored.position, think=0)
    moves = [
        replace(move, visits=old.visits, mean=old.mean)
        for move, old in zip(found.moves, stored.moves, strict=True)
    ]
    return replace(found, visits=stored.visits, mean=stored.mean, moves=moves)


def _capped(position: Position) -> Position:
    """No move is worth more than its position."""
    most = position.high
    moves = [
        replace(move, high=most, final=move.final or move.low == most) if move.high > most else move
        for move in position.moves
    ]
    return replace(position, moves=moves)


def _proven(move: Move) -> tuple[object, ...]:
    return move.low, move.high, move.final


def _source(stored: Position, shown: Position) -> str | None:
    """Where the answer comes from, if there is one."""
    if stored.terminal or (stored.final and stored.position is None):
        return "store"
    if stored.stored and is_proven(stored):
        return "store" if shown.distance == stored.distance else "distance"
    return "thought" if is_proven(shown) else None


def _board(store: negastore.Store, text: str | None) -> words.Board | None:
    return None if text is None else store.board(text)


def _shown(moves: list[Move], board: words.Board | None) -> list[dict[str, Any]]:
    """Each gets its `label`, and its `ways`: the lists of cells whose clicks make it.

    The first way shows the move. Of a column's cells, that is the lowest empty one.
    """
    board = board or {}
    ways = {name: [cells] for name, cells in board.get("clicks", {}).items() if cells}
    for y, row in enumerate(board.get("points", [])):
        for x, name in enumerate(row):
            own = ways.setdefault(name, [])
            own.insert(0 if board["rows"][y][x] == "." else len(own), [[x, y]])
    return [
        move.as_json() | {"label": words.label(move.move, board), "ways": ways.get(move.move, [])}
        for move in moves
    ]


def _step(store: negastore.Store, step: finding.Step) -> dict[str, Any]:
    parent, move = step
    [shown] = _shown([move], _board(store, parent.position))
    return {"position": parent.position, "key": f"{parent.key:016x}", "move": shown}


def typed(store: negastore.Store, text: str) -> dict[str, Any]:
    steps, end = finding.typed(store, text)
    return {
        "steps": [_step(store, step) for step in steps],
        "end": replace(end, moves=[]).as_json(),
    }


def line(store: negastore.Store, best: negastore.Line) -> dict[str, Any]:
    texts = best.position, *(move.position for move in best.moves)
    steps = zip(best.moves, texts, strict=False)
    return {"moves": [_shown([m], _board(store, at))[0] for m, at in steps], "end": best.end}


def overview(store: negastore.Store) -> dict[str, Any]:
    status = store.status()
    history = store.history(BATCHES_PLOTTED)
    working_on = history[-1].key if history else None
    start = finding.start_of(store)
    return {
        "game": status.game,
        "start": start,
        "max_value": status.max_value,
        "loops": status.loops,
        "external": status.game.startswith("external"),
        "has_rules": start is not None,
        "nodes": status.nodes,
        "edges": status.edges,
        "batches": status.batches,
        "bytes": status.bytes,
        "writer": status.writer,
        "run": _run(status),
        "entries": status.entries,
        "roots": [root.as_json() for root in status.roots[:ROOTS_SHOWN]],
        "about_roots": words.about_roots(status.roots),
        "more_roots": max(len(status.roots) - ROOTS_SHOWN, 0),
        "last_root": next((r.as_json() for r in status.roots if r.key == working_on), None),
        "history": [batch.as_json() for batch in history],
    }


def _run(status: Status) -> dict[str, Any] | None:
    if not status.runs:
        return None
    run = status.runs[-1]
    state = run.stopped or ("running" if run.running else "killed")
    age = (datetime.now(UTC) - run.started_at).total_seconds()
    elapsed = max(age, run.seconds) if state == "running" else run.seconds
    return run.as_json() | {"state": state, "elapsed": elapsed}


def census(store: negastore.Store) -> dict[str, Any]:
    """How many of the tablebases' positions are won and lost at each distance, and one of each."""
    side = "CASE WHEN low > 0 THEN 1 WHEN high < 0 THEN -1 ELSE 0 END"
    rows = store.sql(f"""
        SELECT side, distance, total AS positions, state FROM (
            SELECT {side} AS side, distance, state,
                sum(positions) OVER (PARTITION BY {side}, distance) AS total,
                row_number() OVER (PARTITION BY {side}, distance ORDER BY ply, state) AS place
            FROM census
        ) counted WHERE place = 1 ORDER BY distance, side""")
    has_rules = finding.start_of(store) is not None
    return {
        "rows": [
            row | {"positions": int(row["positions"]), "state": row["state"] if has_rules else None}
            for row in rows
        ]
    }
