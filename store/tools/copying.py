"""Operations on whole stores: copying and upgrading."""

import dataclasses
from contextlib import closing

from ..db import cloning, lifecycle
from ..db.location import Location
from ..db.snapshots import Snapshots
from ..errors import InputError
from ..rules import registry
from ..rules.identity import Identity
from ..rules.interface import Rules
from .opening import Opened, Place, source_at, stored_game, vacant

CACHE_BYTES = 256 << 20


def copy(
    source: Place | Opened, target: Place, *, zobrist_seed: int | None = None, game: object = None
) -> None:
    """Copy a store as it stands after its last batch, even while it is being written.

    The target must not exist, and becomes a store only when the copy is whole. With a
    `zobrist_seed` every position gets a new key, which needs the `game` if it is a user's file.
    """
    destination, (origin, identity) = Location(target), source_at(source)
    rules = None
    if game is not None:
        game = stored_game(origin, identity, game).rules or game
    if zobrist_seed is not None:
        rules = _reseeded(identity, game, zobrist_seed)
        identity = dataclasses.replace(identity, seed=rules.identity.seed)
    with (
        closing(Snapshots(origin)) as snapshots,
        vacant(destination) as new,
        lifecycle.creating(new, identity.encode(), identity.extreme),
        snapshots.snapshot() as old,  # ends first, since it may find itself torn
    ):
        new.set_cache(CACHE_BYTES)
        if rules is None:
            cloning.clone(old, new)
        else:
            from .rekey import REWRITTEN, rekey

            cloning.clone(old, new, REWRITTEN)
            rekey(old, new, rules)


def _reseeded(identity: Identity, game: object, seed: int) -> Rules:
    found = registry.matching(identity, game)
    if not identity.has_rules or found.required_rules().fixed_keys:
        raise InputError(
            f"The keys of {identity.name} stores are fixed, so no seed can change them. "
            "Copy without --zobrist-seed."
        )
    return registry.load(found.required_rules(), seed)


def upgrade(db: Place, game: object = None) -> tuple[str, str]:
    """Bring a store to this release's format, all or nothing. Returns the old and new formats.

    A `game`, if given, must be the store's.
    """
    location = Location(db)

    def check(record: str) -> None:
        if game is not None:
            registry.matching(Identity.decode(record, location.label), game)

    formats = lifecycle.upgrade(location, check)
    if game is not None:
        stored_game(*source_at(db), game)
    return formats
