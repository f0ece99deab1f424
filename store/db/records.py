"""The small tables: a store's counters, its roots, and the logs of its runs and batches."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from ..errors import BusyError
from ..evidence import Source
from . import schema
from .database import MOST_PARAMETERS, Database
from .sqlite_lock import NAME_LENGTH, this_process


class Counters(NamedTuple):
    nodes: int
    edges: int
    batches: int


class BatchRecord(NamedTuple):
    number: int
    kind: str
    token: str
    nodes_added: int
    edges_added: int
    bounds_changed: int
    nodes: int
    root: int
    root_low: int
    root_high: int
    root_visits: int


class RunRecord(NamedTuple):
    kind: str
    token: str
    started_at: datetime
    expanded: int
    batches: int
    seconds: float
    stopped: str | None
    progress: str | None
    writer: str | None = None


class Fingerprint(NamedTuple):
    """What a store remembers of a user's rules, as JSON."""

    code: str | None = None
    playouts: str | None = None
    bounds: str | None = None


def counters(database: Database) -> Counters:
    store = schema.store.c
    return Counters(*database.fetch(sa.select(store.nodes, store.edges, store.batches))[0])


def first_node_sizes(database: Database) -> tuple[int, int]:
    """The bytes of its state and the number of its edges, as a first guess at the others'."""
    node, edge = schema.node.c, schema.edge.c
    state = sa.select(sa.func.length(node.state)).where(node.id == 1).scalar_subquery()
    edges = sa.select(sa.func.count()).where(edge.parent == 1).scalar_subquery()
    state_bytes, count = database.fetch(sa.select(state, edges))[0]
    return state_bytes or 0, count


def fingerprint(database: Database) -> Fingerprint:
    store = schema.store.c
    return Fingerprint(*database.fetch(sa.select(store.rules, store.fingerprint, store.bounds))[0])


def set_fingerprint(database: Database, record: Fingerprint) -> None:
    code, playouts, bounds = record
    database.execute(schema.store.update().values(rules=code, fingerprint=playouts, bounds=bounds))


def note_bounds(database: Database, digests: str) -> None:
    store = schema.store
    database.execute(store.update().where(store.c.bounds.is_(None)).values(bounds=digests))


def rests_on_bounds(database: Database) -> bool:
    """Whether any evidence may rest on the game's `bounds`."""
    used = f"EXISTS (SELECT 1 FROM ns_evidence WHERE source = {Source.BOUNDS:d})"
    return bool(database.driver_rows("SELECT 1 FROM ns_store WHERE bounds IS NOT NULL")) and bool(
        database.driver_rows(f"SELECT 1 WHERE {used}")
    )


def provenance(database: Database) -> str | None:
    """Whose statistics the store holds: an evaluator's record, "" for playouts, or None."""
    record: str | None = database.scalar(sa.select(schema.store.c.evaluator))
    return record or ("" if has_rows(database, schema.tally) else None)


def set_provenance(database: Database, record: str | None) -> None:
    database.execute(schema.store.update().values(evaluator=record))


def forget_statistics(database: Database) -> None:
    for table in (schema.tally, schema.edge_tally, schema.prior, schema.history):
        database.execute(table.delete())
    set_provenance(database, None)


def restart(database: Database, root: int) -> int | None:
    """The playouts that an unfinished restart from a root aims at."""
    table = schema.root
    playouts: int | None = database.scalar(sa.select(table.c.restart).where(table.c.id == root))
    return playouts


def set_restart(database: Database, root: int, playouts: int | None) -> None:
    """A store has at most one."""
    table = schema.root
    database.execute(table.update().where(table.c.restart.is_not(None)).values(restart=None))
    database.execute(table.update().where(table.c.id == root).values(restart=playouts))


def has_rows(database: Database, table: sa.Table) -> bool:
    return bool(database.driver_rows(f"SELECT 1 FROM {table.name} LIMIT 1"))


def count_rows(database: Database, table: sa.Table, *where: sa.ColumnElement[bool]) -> int:
    return int(database.scalar(sa.select(sa.func.count()).select_from(table).where(*where)))


def new_roots(database: Database, ids: list[int], texts: list[str]) -> list[dict[str, Any]]:
    """Rows for those of the nodes that are not roots yet, numbered on from the others."""
    known = set(database.select(schema.root, "id", np.array(ids, np.int64), "id")["id"].tolist())
    first = 1 + (database.scalar(sa.select(sa.func.max(schema.root.c.number))) or 0)
    new: list[dict[str, Any]] = []
    for node, text in zip(ids, texts, strict=True):
        if node not in known:
            known.add(node)
            row = {"id": node, "number": first + len(new), "position": text}
            new.append(row | {"swept": False, "measured": False})
    return new


def roots(database: Database) -> list[Any]:
    """Their rows, each with its node's key, oldest first."""
    root, node = schema.root, schema.node
    rows = sa.select(root, node.c.key).join(node, node.c.id == root.c.id)
    return database.fetch(rows.order_by(root.c.number))


def add_root(database: Database, node: int, number: int, text: str, *, swept: bool) -> None:
    database.execute(
        schema.root.insert(), {"id": node, "number": number, "position": text, "swept": swept}
    )


def move_names(database: Database) -> dict[int, str]:
    return {row.move: row.name for row in database.fetch(sa.select(schema.move_name))}


def root_number(database: Database, root: int) -> int:
    return int(database.scalar(sa.select(schema.root.c.number).where(schema.root.c.id == root)))


def proof_nodes(database: Database, root: int) -> int:
    table = schema.root
    return int(database.scalar(sa.select(table.c.proof_nodes).where(table.c.id == root)) or 0)


def set_proof_nodes(database: Database, root: int, count: int) -> None:
    database.execute(schema.root.update().where(schema.root.c.id == root).values(proof_nodes=count))


def costs(database: Database, root: int) -> str | None:
    table = schema.root
    found: str | None = database.scalar(sa.select(table.c.costs).where(table.c.id == root))
    return found


def set_costs(database: Database, root: int, costs: str | None) -> None:
    database.execute(schema.root.update().where(schema.root.c.id == root).values(costs=costs))


def evidence_ids(database: Database, limit: int | None) -> list[int]:
    return [node for (node,) in database.fetch(sa.select(schema.evidence.c.id).limit(limit))]


def _root_numbers(database: Database, *where: sa.ColumnElement[bool]) -> set[int]:
    return {number for (number,) in database.fetch(sa.select(schema.root.c.number).where(*where))}


def swept_numbers(database: Database) -> set[int]:
    return _root_numbers(database, schema.root.c.swept)


def unmeasured_numbers(database: Database) -> set[int]:
    return _root_numbers(database, schema.root.c.swept, ~schema.root.c.measured)


def unlisted_numbers(database: Database) -> set[int]:
    return _root_numbers(database, schema.root.c.measured.is_(None))


def set_measured(database: Database, numbers: list[int], *, measured: bool) -> None:
    for start in range(0, len(numbers), MOST_PARAMETERS):
        chosen = schema.root.c.number.in_(numbers[start : start + MOST_PARAMETERS])
        database.execute(schema.root.update().where(chosen).values(measured=measured))


def mark_swept(database: Database, root: int) -> None:
    database.execute(schema.root.update().where(schema.root.c.id == root).values(swept=True))


def delete_rows(database: Database, table: sa.Table, ids: list[int]) -> None:
    statement = table.delete().where(table.c.id == sa.bindparam("node"))
    database.execute(statement, [{"node": node} for node in ids])


def log_batch(database: Database, batch: BatchRecord, edges: int) -> None:
    """Count a batch, unless somebody else has committed since the one before it."""
    counted = database.execute(
        schema.store.update()
        .where(schema.store.c.batches == batch.number - 1)
        .values(nodes=batch.nodes, edges=edges, batches=batch.number)
    )
    if counted.rowcount != 1:
        raise BusyError(
            f"Another writer has committed to {database.label}, so this one lost its lock and its "
            "batch was undone. Run the same command again when the other has ended."
        )
    database.execute(schema.batch.insert(), {**batch._asdict(), "committed_at": datetime.now(UTC)})


def landed(database: Database, number: int, token: str) -> bool:
    batch = schema.batch.c
    return bool(database.scalar(sa.select(batch.token).where(batch.number == number)) == token)


def log_run(database: Database, run: RunRecord) -> None:
    table, run = schema.run, run._replace(writer=this_process())
    last = database.fetch(sa.select(table).order_by(table.c.number.desc()).limit(1))
    if last and last[0].token == run.token:
        database.execute(table.update().where(table.c.number == last[0].number), run._asdict())
    else:
        number = last[0].number + 1 if last else 1
        database.execute(table.insert(), {"number": number, **run._asdict()})


def log_failure(database: Database) -> None:
    """This process keeps the store open, but no longer runs what it logged last."""
    run = schema.run.c
    unfinished = run.stopped.is_(None), run.writer == this_process()
    database.execute(schema.run.update().where(*unfinished).values(writer=None))


def is_running(run: RunRecord, holder: str | None) -> bool:
    """For the latest run, and whoever holds the store's lock."""
    names = {name and name[:NAME_LENGTH] for name in (run.writer, holder)}
    return run.stopped is None and holder is not None and len(names) == 1


def runs(database: Database, most: int) -> list[RunRecord]:
    """The latest runs, oldest first."""
    table = schema.run
    rows = database.fetch(sa.select(table).order_by(table.c.number.desc()).limit(most))
    return [RunRecord(*row[1:])._replace(started_at=in_utc(row.started_at)) for row in rows[::-1]]


def batch_sample(database: Database, most: int) -> list[Any]:
    """Batches spread evenly over the log, the last included, with the keys of their roots."""
    last = counters(database).batches
    gaps = min(most, last) - 1
    numbers = [1 + (last - 1) * step // gaps for step in range(gaps)] + [last]
    batch = schema.batch
    rows = (
        sa.select(batch, schema.node.c.key)
        .outerjoin(schema.node, schema.node.c.id == batch.c.root)
        .order_by(batch.c.number)
    )
    parts = (numbers[at : at + MOST_PARAMETERS] for at in range(0, len(numbers), MOST_PARAMETERS))
    return [row for part in parts for row in database.fetch(rows.where(batch.c.number.in_(part)))]


def in_utc(moment: datetime) -> datetime:
    """SQLite keeps times without their zone, which is always UTC."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
