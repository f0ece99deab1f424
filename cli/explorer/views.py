"""What the page shows of a position, and of the store as a whole."""

from datetime import UTC, datetime
from typing import Any

import negastore
from negastore import Position, Status

from ..describe import UNNAMED
from . import words

ROOTS_SHOWN = 50
BATCHES_PLOTTED = 200


def view(
    store: negastore.Store, text: str | None, key: str | None, first: bool | None, **thinking: Any
) -> dict[str, Any]:
    """`first` says whether the player who began is to move, which a position need not tell: the
    page knows it from the way that it came. `thinking` is passed on to `query`."""
    stored = _opening(store) if text is None and key is None else store.query(text, key=key)
    text, start = stored.position, _start(store)
    if first is None and start is not None and text == start.position:
        first = True
    position = store.query(text, **thinking) if thinking and text is not None else stored
    board, (before, last) = None if text is None else store.board(text), previous(store, text)
    names, pairs = words.players(board, first), zip(stored.moves, position.moves, strict=True)
    return {
        "position": position.as_json(),
        "verdict": words.verdict(position, board, store.max_value, names),
        "sentences": store.describe(position) if position.distance else [],
        "mover": None if names == UNNAMED else names[0],
        "first": first,
        "fates": [words.fate(move, board) for move in position.moves],
        "worked_out": _claims(stored) != _claims(position),
        "was_solved": stored.stored and stored.final and stored.best_by == "proof",
        "moves_worked_out": [
            (a.low, a.high, a.final) != (b.low, b.high, b.final) for a, b in pairs
        ],
        "max_value": store.max_value,
        "has_rules": start is not None,
        "board": board,
        "drawing": None if text is None else store.draw(text),
        "previous": before,
        "last_move": last,
    }


def _claims(position: Position) -> tuple[object, ...]:
    return position.low, position.high, position.final, position.best_move, position.distance


def _start(store: negastore.Store) -> Position | None:
    try:
        return store.query()
    except negastore.InputError:  # without rules, a store has keys only
        return None


def _opening(store: negastore.Store) -> Position:
    """The game's start if it is stored, or else the first root, or else a node with moves."""
    start = _start(store)
    if start is not None and start.stored:
        return start
    if roots := store.status().roots:
        return store.query(key=roots[0].key) if start is None else store.query(roots[0].position)
    if start is not None:
        return start
    for sql in ("SELECT parent_key AS key FROM moves LIMIT 1", "SELECT key FROM positions LIMIT 1"):
        if rows := list(store.sql(sql)):
            return store.query(key=rows[0]["key"] % 2**64)
    raise negastore.InputError("This store is empty. It will appear here after its first batch.")


def previous(store: negastore.Store, text: str | None) -> tuple[str | None, str | None]:
    """Where a position is written as a list of moves: the one before the last move, and that."""
    for shorter in dict.fromkeys([text.rpartition(" ")[0], text[:-1]] if text else []):
        try:
            moves = store.query(shorter).moves
        except (negastore.InputError, negastore.GameError):
            continue
        for move in moves:
            if move.position == text:
                return shorter, move.move
    return None, None


def example(store: negastore.Store) -> str | None:
    """A position a few moves on, to show the notation by."""
    position = _start(store)
    for _ in range(2):
        if position is not None and position.moves:
            position = store.query(position.moves[len(position.moves) // 2].position)
    return None if position is None else position.position


def overview(store: negastore.Store) -> dict[str, Any]:
    status = store.status()
    history = store.history(BATCHES_PLOTTED)
    working_on = history[-1].key if history else None
    return {
        "game": status.game,
        "max_value": status.max_value,
        "loops": status.loops,
        "has_rules": not status.game.startswith("external"),
        "nodes": status.nodes,
        "edges": status.edges,
        "batches": status.batches,
        "bytes": status.bytes,
        "writer": status.writer,
        "run": _run(status),
        "tablebases": len(status.tablebases),
        "roots": [root.as_json() for root in status.roots[:ROOTS_SHOWN]],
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
    has_rules = _start(store) is not None
    return {
        "rows": [
            row | {"positions": int(row["positions"]), "state": row["state"] if has_rules else None}
            for row in rows
        ]
    }
