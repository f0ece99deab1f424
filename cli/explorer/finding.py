"""Which position is meant: at first, by what a user has typed, and by going back."""

import re
from collections.abc import Iterable
from contextlib import suppress

import negastore
from negastore import Move, Position

Step = tuple[Position, Move]
"""A position, and the move that is made there."""

CLIMBED, PARENTS_CLIMBED = 1000, 8
NO_SUCH_KEY = (
    "No stored node has this key. A position that is only in a tablebase, or was only worked "
    "out, cannot be found by its key: give the position itself."
)


def start_of(store: negastore.Store) -> str | None:
    """None without rules, when a store has keys only."""
    try:
        return store.after("")
    except negastore.InputError:
        return None


def asked(store: negastore.Store, text: str | None, key: str | None) -> Position:
    if text is None and key is None:
        return _opening(store)
    found = store.query(text, key=key)
    if found.position is None and start_of(store) is not None:
        raise negastore.InputError(NO_SUCH_KEY)
    return found


def _opening(store: negastore.Store) -> Position:
    """The game's start if it is stored, or else the first root, or else a node without parents."""
    start = None if start_of(store) is None else store.query()
    if start is not None and start.stored:
        return start
    if roots := store.status().roots:
        return store.query(key=roots[0].key) if start is None else store.query(roots[0].position)
    if start is not None:
        return start
    for sql in ("SELECT parent_key AS key FROM moves LIMIT 1", "SELECT key FROM positions LIMIT 1"):
        if rows := list(store.sql(sql)):
            return store.query(key=_top(store, rows[0]["key"] % 2**64))
    raise negastore.InputError("This store is empty. It will appear here after its first batch.")


def _top(store: negastore.Store, key: int) -> int:
    """A node above this one that has no parents; or, where all have, the last that was met."""
    seen, above = {key}, [key]
    while above and len(seen) < CLIMBED:
        key = above.pop()
        edges = stored_edges(store, "child_key", [key], PARENTS_CLIMBED)
        if not edges:
            break
        above += sorted({parent for parent, _ in edges} - seen)
        seen.update(above)
    return key


def stored_edges(
    store: negastore.Store, column: str, keys: Iterable[int], limit: int
) -> list[tuple[int, int]]:
    signed = ", ".join(str(key - (key >> 63 << 64)) for key in keys)
    rows = store.sql(
        f"SELECT parent_key, child_key FROM moves WHERE {column} IN ({signed}) LIMIT {limit}"
    )
    return [(row["parent_key"] % 2**64, row["child_key"] % 2**64) for row in rows]


def previous(store: negastore.Store, position: Position) -> Step | None:
    """Where a position is written as a list of moves: its last step."""
    text = (position.position or "").strip()
    for shorter in dict.fromkeys([text.rpartition(" ")[0], text[:-1]] if text else []):
        with suppress(negastore.InputError, negastore.GameError):
            parent = store.query(shorter)
            for move in parent.moves:
                if move.key == position.key and _bare(move.position or "") == _bare(text):
                    return parent, move
    return None


def _bare(text: str) -> str:
    return re.sub(r"[\s,]", "", text).casefold()


def typed(store: negastore.Store, text: str) -> tuple[list[Step], Position]:
    """A key, a position, or moves from the start; and the steps to it, if it is such moves."""
    start, is_key = start_of(store), re.fullmatch(r"(0x)?[0-9a-f]{16}", text, re.IGNORECASE)
    if start is None or (is_key and store.query(key=text).stored):
        return [], asked(store, None, text)
    steps, whole = _played(store, start, text)
    end = store.query(steps[-1][1].position) if whole and steps else None
    try:
        # Where positions are strs, any text is taken for one.
        if end is not None and isinstance(store.parse(text), str):
            return steps, end
        found = store.query(text)
    except negastore.InputError:
        if end is not None:
            return steps, end
        if steps:
            return [], store.query(store.after(text))
        if is_key:
            raise negastore.InputError(NO_SUCH_KEY) from None
        raise
    return (steps, end) if end is not None and end.key == found.key else ([], found)


def _played(store: negastore.Store, start: str, text: str) -> tuple[list[Step], bool]:
    """The moves that the text begins with, and whether it has no more than those."""
    steps: list[Step] = []
    at, words = start, []
    for word in text.split():
        words.append(word)
        with suppress(negastore.InputError):
            child, parent = store.after([" ".join(words).rstrip(",")], at), store.query(at)
            steps.append((parent, next(move for move in parent.moves if move.position == child)))
            at, words = child, []
    with suppress(negastore.InputError):  # a longer name goes before a shorter
        return steps, not words and store.after(text) == at
    return steps, False


def example(store: negastore.Store) -> str | None:
    """A position a few moves on, to show the notation by."""
    text = start_of(store)
    for _ in range(2):
        if text is not None and (moves := store.query(text).moves):
            text = moves[len(moves) // 2].position
    return text
