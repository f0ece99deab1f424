"""Streaming the rows of one store into another that is being made."""

from collections.abc import Collection

import sqlalchemy as sa

from . import records, schema
from .database import Database

ROWS_A_PAGE = 50_000
FIRST_IDS = 500
RECORDS_A_PAGE = 200
WORK_BLOCKS_A_PAGE = 4


def clone(source: Database, target: Database, skipped: Collection[sa.Table] = ()) -> None:
    counters, store = records.counters(source), schema.store
    [row] = source.fetch(sa.select(*store.c["fingerprint", "rules", "bounds", "evaluator"]))
    target.execute(store.update().values(**counters._asdict(), **row._asdict()))
    for table in schema.metadata.sorted_tables:
        if table is schema.store or table in skipped or not records.has_rows(source, table):
            continue
        # Tables of numbers that belong to nodes can be large, and go through arrays.
        if table.primary_key.columns[0].name in ("id", "parent") and table is not schema.root:
            _clone_by_node(source, target, table, counters.nodes)
        else:
            _clone_records(source, target, table)


def _clone_by_node(source: Database, target: Database, table: sa.Table, nodes: int) -> None:
    """A node may have hundreds of edges, so a page's range of ids follows the rows of the last."""
    by = table.primary_key.columns.keys()[0]
    first, ids = 1, FIRST_IDS
    while first <= nodes:
        page = source.scan(table, first, first + ids - 1)
        target.insert(table, page)
        first += ids
        ids = max(1, min(2 * ids, ROWS_A_PAGE, ids * ROWS_A_PAGE // max(len(page[by]), 1)))


def _clone_records(source: Database, target: Database, table: sa.Table) -> None:
    key = list(table.primary_key)
    most = WORK_BLOCKS_A_PAGE if table is schema.work else RECORDS_A_PAGE
    ordered = sa.select(table).order_by(*key).limit(most)
    page = source.fetch(ordered)
    while page:
        rows = [row._asdict() for row in page]
        for row in rows:
            row.update({name: records.in_utc(row[name]) for name in row if name.endswith("_at")})
        target.execute(table.insert(), rows)
        last = sa.tuple_(*(sa.literal(rows[-1][column.name], column.type) for column in key))
        page = source.fetch(ordered.where(sa.tuple_(*key) > last))
