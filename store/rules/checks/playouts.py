"""Seeded playouts that a store remembers, to test a user's word that edited rules are the same.

Most of what a bound rests on is searched in memory and never stored, so the stored nodes alone may
well agree with rules under which it is false. A playout in which the game's code raises has no
digest, and matches anything: a crash can be mended without a new store.
"""

import functools
import hashlib
import json
from itertools import islice

from ...errors import GameError, InputError
from ...values import Array, states_from_bytes, states_to_bytes
from ..interface import Rules
from ..seeded import SplitMix

MAX_ROOTS = 3
MAX_PLAYOUTS, MAX_PLIES = 32, 1000
# Every command plays them all again, so they are also bounded by the moves that they list.
MOVES_A_ROOT, MOVES_A_PLAYOUT = 2000, 6000

Record = dict[str, list[str | None]]
"""For each root's state, in hex, a digest for each seed."""


@functools.lru_cache(maxsize=8)
def check(rules: Rules, stored: str | None) -> None:
    for root, digests in _decode(stored).items():
        state = states_from_bytes([bytes.fromhex(root)])[0]
        for seed, digest in enumerate(digests):
            if digest is not None and _playout(rules, state, seed)[0] not in (digest, None):
                raise InputError(
                    f"The rules of {rules.identity.name} have changed since this store was "
                    "written: a game that it remembers now has other moves, positions or values. "
                    "Go back to the old rules, or use a new store."
                )


def extended(rules: Rules, stored: str | None, root: Array) -> str | None:
    """The record with whatever a run from this root has to add."""
    record, name = _decode(stored), states_to_bytes(root[None])[0].hex()
    wanted = None in record[name] if name in record else len(record) < MAX_ROOTS
    if not wanted:
        return stored
    record[name], work = [], 0
    while work < MOVES_A_ROOT and len(record[name]) < MAX_PLAYOUTS:
        digest, moves = _playout(rules, root, len(record[name]))
        record[name].append(digest)
        work += moves
    return json.dumps(record)


def united(first: str | None, second: str | None) -> tuple[str | None, Array | None]:
    """One record for two stores; and a root from which they remember different games, if any."""
    record, other = _decode(first), _decode(second)
    for root, digests in other.items():
        pairs = zip(record.get(root, ()), digests, strict=False)
        if any(a != b and None not in (a, b) for a, b in pairs):
            return first, states_from_bytes([bytes.fromhex(root)])[0]
        if len(record) < MAX_ROOTS:
            record.setdefault(root, digests)
    return json.dumps(record) if record else None, None


def _decode(stored: str | None) -> Record:
    try:
        record: Record = dict(json.loads(stored or "{}"))
    except (TypeError, ValueError):
        raise InputError("The store is damaged: the record of its rules cannot be read.") from None
    return record


def _playout(rules: Rules, state: Array, seed: int) -> tuple[str | None, int]:
    """Its digest, and how many moves it listed."""
    digest, moves = hashlib.sha256(), 0
    try:
        for ply in islice(rules.random_playout(state, SplitMix(seed)), MAX_PLIES):
            digest.update(json.dumps([ply.value, ply.moves, ply.same_player]).encode() + ply.child)
            if (moves := moves + len(ply.moves)) >= MOVES_A_PLAYOUT:
                break
    except GameError:
        return None, moves
    return digest.hexdigest()[:16], moves
