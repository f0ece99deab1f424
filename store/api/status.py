"""A store as a whole: its status, and how it grew."""

import json
import math

from ..db import lookup, records, schema
from ..db.database import Database
from ..db.lookup import unsigned
from ..rules.identity import Identity
from .results import LoggedBatch, LoggedRun, Root, Status, Tablebase, bound

RUNS_SHOWN = 20


def status(database: Database, identity: Identity) -> Status:
    roots = [
        Root(text, unsigned(key), -math.inf if low is None else low,
             math.inf if high is None else high, bool(final))
        for text, key, low, high, final in lookup.roots(database)
    ]  # fmt: skip
    logged, holder = records.runs(database, RUNS_SHOWN), database.holder()
    runs = [
        LoggedRun(r.kind, r.started_at, r.stopped, r.expanded, r.batches, round(r.seconds, 3),
                  running=r is logged[-1] and records.is_running(r, holder),
                  **json.loads(r.progress or "{}"))
        for r in logged
    ]  # fmt: skip
    tablebases = [
        Tablebase(text, unsigned(key), *sizes) for text, key, *sizes in lookup.tablebases(database)
    ]
    return Status(
        str(identity), identity.max_value, identity.loops, schema.REVISION,
        *records.counters(database), database.size(), roots, runs, holder, tablebases,
    )  # fmt: skip


def history(database: Database, points: int) -> list[LoggedBatch]:
    return [
        LoggedBatch(
            row.number, row.kind, records.in_utc(row.committed_at), row.nodes,
            None if row.key is None else unsigned(row.key),
            bound(row.root_low), bound(row.root_high), row.root_visits or 0,
        )
        for row in records.batch_sample(database, points)
    ]  # fmt: skip
