"""The rules that go with a store."""

from contextlib import closing

from ..db import records
from ..db.location import Location
from ..db.snapshots import Snapshots
from ..rules import fingerprint, registry
from ..rules.identity import Identity


def stored_game(location: Location, identity: Identity, game: object) -> registry.Game:
    """Like `registry.matching`, and refuses rules that no longer play as the store remembers."""
    found = registry.matching(identity, game)
    if found.rules is not None and fingerprint.applies(found.rules):
        with closing(Snapshots(location)) as snapshots, snapshots.snapshot() as database:
            record = records.fingerprint(database)
        fingerprint.check(found.rules, record)
    return found
