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
from .stores import Opened, Place, record_code, source_at, stored_game, vacant

CACHE_BYTES = 256 << 20


def copy(
    source: Place | Opened, target: Place, *, zobrist_seed: int | None = None, game: object = None,
    same_rules: bool = False,
) -> None:  # fmt: skip
    """Copy a store as it stands after its last batch, even while it is being written.

    The target must not exist, and becomes a store only when the copy is whole. With a
    `zobrist_seed` every position gets a new key, which needs the `game` if it is a user's file.
    """
    destination, (origin, identity) = Location(target), source_at(source)
    given = rules = None
    if game is not None or same_rules or zobrist_seed is not None:
        given = stored_game(origin, identity, game, same_rules=same_rules).rules
    if zobrist_seed is not None:
        rules = _reseeded(identity, given, zobrist_seed)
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
        if same_rules:
            record_code(new, given, same_rules=True)


def _reseeded(identity: Identity, rules: Rules | None, seed: int) -> Rules:
    found = registry.Game(identity, rules)
    if not identity.has_rules or found.required_rules().fixed_keys:
        raise InputError(
            f"The keys of {identity.name} stores are fixed, so no seed can change them. "
            "Copy without --zobrist-seed."
        )
    return registry.load(found.required_rules(), seed)


def upgrade(db: Place, game: object = None, *, same_rules: bool = False) -> tuple[str, str]:
    """Bring a store to this release's format, all or nothing. Returns the old and new formats.

    A `game`, if given, must be the store's. With `same_rules`, its edited code is recorded.
    """
    location = Location(db)

    def check(record: str) -> None:
        if game is not None:
            registry.matching(Identity.decode(record, location.label), game)

    formats = lifecycle.upgrade(location, check)
    if game is not None or same_rules:
        rules = stored_game(*source_at(db), game, same_rules=same_rules).rules
        if same_rules:
            with closing(location.connect(write=True)) as database:
                database.lock()
                with database.transaction(write=True):
                    record_code(database, rules, same_rules=True)
    return formats
