"""Streaming the rows of one store into another that is being made."""

from collections.abc import Collection

import sqlalchemy as sa

from . import records, schema
from .database import Database

IDS_A_PAGE = 50_000
RECORDS_A_PAGE = 200

BY_NODE = (
    schema.node,
    schema.edge,
    schema.limits,
    schema.tally,
    schema.edge_tally,
    schema.evidence,
)
"""Tables of numbers whose primary key starts with a node's id."""


def clone(source: Database, target: Database, skipped: Collection[sa.Table] = ()) -> None:
    counters = records.counters(source)
    target.execute(schema.store.update().values(**counters._asdict()))
    for table in schema.metadata.sorted_tables:
        if table is schema.store or table in skipped or not records.has_rows(source, table):
            continue
        if table in BY_NODE:
            by = table.primary_key.columns.keys()[0]
            for first in range(1, counters.nodes + 1, IDS_A_PAGE):
                target.insert(table, source.scan(table, by, first, first + IDS_A_PAGE - 1))
        else:
            _clone_records(source, target, table)


def _clone_records(source: Database, target: Database, table: sa.Table) -> None:
    key = list(table.primary_key)
    ordered = sa.select(table).order_by(*key).limit(RECORDS_A_PAGE)
    page = source.fetch(ordered)
    while page:
        rows = [row._asdict() for row in page]
        for row in rows:
            row.update({name: records.in_utc(row[name]) for name in row if name.endswith("_at")})
        target.execute(table.insert(), rows)
        last = sa.tuple_(*(sa.literal(rows[-1][column.name], column.type) for column in key))
        page = source.fetch(ordered.where(sa.tuple_(*key) > last))
