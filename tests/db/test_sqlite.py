"""What every SQLite connection must do."""

import signal
import sqlite3
from contextlib import closing

import pytest

import negastore
from negastore.db import schema
from negastore.db.location import Location
from tests.faults import stores


@pytest.mark.parametrize("write", [False, True])
def test_any_connection_may_be_the_last_and_so_syncs_fully(new_sqlite, write):
    negastore.open(db := new_sqlite(), "external").close()
    with closing(Location(db).connect(write=write)) as database:
        assert database.scalar("PRAGMA fullfsync") == 1


def test_an_interrupt_stops_a_vacuum(new_sqlite):
    negastore.open(db := new_sqlite(), "external").close()
    stores.execute(
        db,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        "INSERT INTO ns_work SELECT 1, 1, i, zeroblob(20000) FROM n",
        "DELETE FROM ns_work WHERE number > 1500",
    )
    free = stores.execute(db, "PRAGMA freelist_count")

    class Interrupted(sqlite3.Cursor):
        """The signal comes after a few milliseconds of the process's own time in `VACUUM`."""

        def execute(self, sql, *parameters):
            if sql == "VACUUM":
                signal.setitimer(signal.ITIMER_PROF, 0.002)
            return super().execute(sql, *parameters)

    class Connection(sqlite3.Connection):
        def cursor(self):
            return super().cursor(Interrupted)

    def connect(*arguments, connect=sqlite3.connect, **options):
        return connect(*arguments, factory=Connection, **options)

    before = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sqlite3, "connect", connect)
            database = Location(db).connect(write=True)
        with closing(database), pytest.raises(KeyboardInterrupt):
            database.reclaim(schema.work)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    assert stores.execute(db, "PRAGMA freelist_count") == free
    assert stores.execute(db, "SELECT count(*) FROM ns_work") == [[(1500,)]]
