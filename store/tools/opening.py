"""The rules that go with a store, and the place for a new one."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..db import lifecycle, records
from ..db.database import Database
from ..db.location import Location
from ..db.snapshots import Snapshots
from ..errors import InputError
from ..rules import fingerprint, registry
from ..rules.identity import Identity


class Opened:
    """An open store, which can be a source even if it is in `:memory:`."""

    def _place(self) -> Location:
        raise NotImplementedError


Place = str | os.PathLike[str]


def source_at(source: Place | Opened) -> tuple[Location, Identity]:
    """Where an existing store is, and its game."""
    location = source._place() if isinstance(source, Opened) else Location(source)
    if (record := lifecycle.peek(location)) is None:
        raise location.missing()
    return location, Identity.decode(record, location.label)


def stored_game(location: Location, identity: Identity, game: object) -> registry.Game:
    """Like `registry.matching`, and refuses rules that no longer play as the store remembers."""
    found = registry.matching(identity, game)
    if found.rules is not None and fingerprint.applies(found.rules):
        with closing(Snapshots(location)) as snapshots, snapshots.snapshot() as database:
            record = records.fingerprint(database)
        fingerprint.check(found.rules, record)
    return found


@contextmanager
def vacant(location: Location) -> Iterator[Database]:
    """A locked, empty database."""
    occupied = InputError(
        f"{location.label} exists already, and negastore never overwrites a store. Name a new one."
    )
    try:
        if lifecycle.peek(location) is not None:
            raise occupied
    except InputError:
        if location.path is None:
            raise
        raise occupied from None
    with closing(location.connect(write=True, create=True)) as database:
        database.lock()
        if database.table_names():
            raise occupied
        yield database
