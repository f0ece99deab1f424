"""The rules that go with a store, and the place for a new one."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..db import lifecycle, records
from ..db.database import Database
from ..db.location import Location
from ..db.snapshots import Snapshots
from ..errors import FalseBoundsError, FalseRulesError, InputError
from ..rules import registry
from ..rules.checks.users import is_users, recognise, with_fault
from ..rules.identity import Identity
from ..rules.interface import Rules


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


def stored_game(
    location: Location, identity: Identity, game: object, *, same_rules: bool
) -> registry.Game:
    """Like `registry.matching`, and refuses rules other than those that the store remembers."""
    found = registry.matching(identity, game)
    if is_users(found.rules):
        with closing(Snapshots(location)) as snapshots, snapshots.snapshot() as database:
            record = records.fingerprint(database)
        recognise(found.rules, *record, same_rules=same_rules)
    return found


def record_code(database: Database, rules: Rules | None, *, same_rules: bool) -> None:
    """Have a store that is being written remember the code of its rules."""
    if is_users(rules):
        old = records.fingerprint(database)
        code = recognise(rules, *old, same_rules=same_rules)
        records.set_fingerprint(database, old._replace(code=code))


def record_fault(database: Database, fault: FalseRulesError) -> None:
    """Have a store remember that its nodes, if it has any, were proved by false rules."""
    with database.transaction(write=True):
        old = records.fingerprint(database)
        harmless = isinstance(fault, FalseBoundsError) and old.bounds is None
        if old.code and records.counters(database).nodes and not harmless:
            records.set_fingerprint(database, old._replace(code=with_fault(old.code, fault)))
        database.check_lock()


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
