"""What the page shows of a position, and of the store as a whole."""

from typing import Any

import negastore

from ..describe import verdict

ROOTS_SHOWN = 50
BATCHES_PLOTTED = 200


def view(store: negastore.Store, text: str | None, key: str | None) -> dict[str, Any]:
    position = _opening(store) if text is None and key is None else store.query(text, key=key)
    text = position.position
    return {
        "position": position.as_json(),
        "verdict": verdict(position, store.max_value),
        "max_value": store.max_value,
        "has_rules": text is not None or _start(store) is not None,
        "board": None if text is None else store.board(text),
        "drawing": None if text is None else store.draw(text),
        "previous": previous(store, text),
    }


def _start(store: negastore.Store) -> negastore.Position | None:
    try:
        return store.query()
    except negastore.InputError:  # without rules, a store has keys only
        return None


def _opening(store: negastore.Store) -> negastore.Position:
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


def previous(store: negastore.Store, text: str | None) -> str | None:
    """Where a position is written as a list of moves, the one before the last move."""
    if not text:
        return None
    for shorter in dict.fromkeys([text.rpartition(" ")[0], text[:-1]]):
        try:
            if any(move.position == text for move in store.query(shorter).moves):
                return shorter
        except (negastore.InputError, negastore.GameError):
            continue
    return None


def overview(store: negastore.Store) -> dict[str, Any]:
    status = store.status()
    history = store.history(BATCHES_PLOTTED)
    working_on = history[-1].key if history else None
    return {
        "game": status.game,
        "max_value": status.max_value,
        "nodes": status.nodes,
        "edges": status.edges,
        "batches": status.batches,
        "bytes": status.bytes,
        "writer": status.writer,
        "roots": [root.as_json() for root in status.roots[:ROOTS_SHOWN]],
        "more_roots": max(len(status.roots) - ROOTS_SHOWN, 0),
        "last_root": next((r.as_json() for r in status.roots if r.key == working_on), None),
        "history": [batch.as_json() for batch in history],
    }
