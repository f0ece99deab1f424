"""Uniting stores of one game in a new one."""

import hashlib
import logging
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..db import lifecycle, records, schema
from ..db.database import Database
from ..db.kept import KeptBlocks
from ..db.location import Location
from ..db.outbox import Outbox
from ..db.snapshots import Snapshots
from ..db.tablebases import TablebaseWriter
from ..errors import CollisionError, ContradictionError, InputError
from ..graph.bounds import interval_text
from ..limits import listed, memory_bytes
from ..rules import registry
from ..rules.checks import digest, playouts
from ..rules.identity import Identity
from ..rules.interface import Rules
from ..search.budget import FOR_GRAPH, Memory
from ..search.kept import blocks
from ..values import Array, widen
from .merging_statistics import choose_statistics
from .stores import Opened, Place, record_code, source_at, stored_game, vacant

if TYPE_CHECKING:
    from ..graph.graph import Contribution, Graph


def merge(
    sources: Iterable[Place | Opened], target: Place, *, game: object = None,
    same_rules: bool = False, memory: int | str | None = None,
) -> None:  # fmt: skip
    """Unite stores of one game, as they stand after their last batches, in a new one.

    Bounds and best moves are derived again, and statistics are added, each playout once. The
    target must not exist, and becomes a store only when it is whole. With the `game`, errors show
    positions as text.
    """
    from ..graph.graph import Contribution, Graph

    destination, (origins, identities) = Location(target), _origins(sources)
    shares = Memory.divide(memory_bytes(memory), FOR_GRAPH)
    identity, rules = _common_game(origins, identities, game, same_rules)
    with (
        vacant(destination) as new,
        lifecycle.creating(new, identity.encode(), identity.extreme),
        ExitStack() as stack,  # ends first, since a snapshot may find itself torn
    ):
        parts = []
        for origin in origins:
            snapshot = stack.enter_context(closing(Snapshots(origin))).snapshot()
            parts.append(stack.enter_context(closing(Contribution(stack.enter_context(snapshot)))))
        _keep_fingerprints(parts, new, rules)
        choose_statistics(parts, new)
        roots = _number_roots(parts)
        outbox, wary = Outbox(new), identity.loops and identity.has_rules
        graph = Graph(lambda: outbox, identity.extreme, wary=wary)
        with graph.allowed(shares.working_set, shares.cache, lambda: None):
            union = graph.union(has_rules=identity.has_rules)
            try:
                union.build(parts, partial(_check_states, rules))
                _add_tablebases(parts, graph, TablebaseWriter(lambda: outbox), rules, shares.table)
                union.finish(uuid.uuid4().hex[:16], loops=identity.loops)
            except ContradictionError as error:
                raise _explained(error, parts, rules) from None
        _add_results(parts, new)
        for number, (part, own, text, swept) in enumerate(roots, 1):
            records.add_root(new, int(part.ids(np.array([own]))[0]), number, text, swept=swept)


def _origins(sources: Iterable[Place | Opened]) -> tuple[list[Location], list[Identity]]:
    found = list(map(source_at, listed(sources, "a list of the stores to merge")))
    if not found:
        raise InputError("Name at least one store to merge.")
    origins = [origin for origin, _ in found]
    places = [origin.where for origin in origins]
    for origin in origins:
        if places.count(origin.where) > 1:
            raise InputError(f"{origin.label} is named twice.")
    return origins, [identity for _, identity in found]


def _common_game(
    origins: list[Location], identities: list[Identity], game: object, same_rules: bool
) -> tuple[Identity, Rules | None]:
    first = identities[0]
    rules = stored_game(origins[0], first, game, same_rules=same_rules).rules
    for origin, other in zip(origins[1:], identities[1:], strict=True):
        pair = f"{origins[0].label} and {origin.label}"
        try:
            registry.check_same(other, rules.identity if rules else first)
        except InputError:
            games = f"{first} and {other}" if str(first) != str(other) else f"two kinds of {first}"
            raise InputError(f"{pair} hold different games: {games}.") from None
        if other.seed != first.seed:
            raise InputError(
                f"{pair} have keys from different seeds. First run: "
                f"negastore copy {origin.label} NEW --zobrist-seed {first.seed}"
            )
        if other.keyed_by != first.keyed_by:
            raise InputError(f"{pair} have keys that were made by different versions of a library.")
        if rules is not None:
            stored_game(origin, other, rules, same_rules=same_rules)
    return first, rules


def _keep_fingerprints(parts: list["Contribution"], new: Database, rules: Rules | None) -> None:
    """The `rules`, if there are any, have been compared with each store's already."""
    code = united = bounds = None
    for part in parts:
        own = records.fingerprint(part.database)
        united, root = playouts.united(united, own.playouts)
        if root is not None:
            where = "one of its roots" if rules is None else repr(rules.format(root))
            raise InputError(
                f"{part.label} was written under other rules than the stores before it: random "
                f"games from {where} went differently."
            )
        code = code or own.code
        compared = (code, own.code) if code and own.code and rules is None else ("{}", "{}")
        if changed := digest.changes(*map(digest.decode, compared)):
            raise InputError(
                f"{part.label} was written with other code or data than the stores before it: "
                f"{digest.listed(changed)}. If the rules are the same, give the game with "
                "--game, and add --same-rules."
            )
        bounds = bounds or own.bounds
        if bounds and own.bounds and digest.changes(*map(digest.decode, (bounds, own.bounds))):
            raise InputError(f"{part.label} rests on other `bounds` than the stores before it.")
    records.set_fingerprint(new, records.Fingerprint(code, united, bounds))
    record_code(new, rules, same_rules=True)


def _number_roots(parts: list["Contribution"]) -> list[tuple["Contribution", int, str, bool]]:
    """For each root, in order: the first store to have it, its id and text there, and whether a
    full solve from it has ended. Such solves keep their marks, under the new numbers."""
    numbers: dict[int, int] = {}
    roots: list[tuple[Contribution, int, str, bool]] = []
    for part in parts:
        rows = records.roots(part.database)
        part.sweeps = np.zeros(2 + max((row.number for row in rows), default=0), np.int32)
        for row in rows:
            if row.key not in numbers:
                roots.append((part, row.id, row.position, False))
                numbers[row.key] = len(roots)
            if row.swept:
                part.sweeps[row.number] = number = numbers[row.key]
                roots[number - 1] = (*roots[number - 1][:3], True)
    return roots


def _add_tablebases(
    parts: list["Contribution"],
    graph: "Graph",
    writer: TablebaseWriter,
    rules: Rules | None,
    room: int,
) -> None:
    """Copy the whole ones, one for each root, and look every node up in them."""
    from ..search.tablebase_lookup import look_up
    from ..tablebase.reading import Parts, Tablebases, tablebases_in

    roots: set[int] = set()
    for part in parts:
        old = tablebases_in(part.database, rules)
        if len(old.reader.records()) > len(old.records):
            logging.getLogger(__name__).warning(
                "The unfinished tablebase of %s is left out.", part.label
            )
        for record in old.records:
            if (root := int(part.ids(np.array([record.root]))[0])) in roots:
                continue
            roots.add(root)
            for block in range(old.last_block(record.number) + 1):
                writer.add_blocks(len(roots), block, [old.reader.block(record.number, block)])
                writer.flush()
            writer.add_census(len(roots), old.reader.census(record.number))
            writer.save(record._replace(number=len(roots), root=root))
            writer.flush()
    tablebases = Tablebases(writer, Parts(room), rules)
    last = len(graph) if tablebases else 0
    while last:
        graph.make_room()
        ids: Array = np.arange(max(last - graph.wave, 0), last) + 1
        slots, last = graph.load(ids), last - len(ids)
        if len(slots := slots[~graph.nodes(slots).finished]):
            look_up(graph, tablebases, slots)


def _add_results(parts: list["Contribution"], new: Database) -> None:
    """A copy of a store has the same blocks, which are taken once."""
    taken: set[bytes] = set()
    for part in parts:
        for block in reversed((kept := KeptBlocks(part.database)).listed()):
            results = blocks.read(kept, block)
            if results and (mark := hashlib.sha256(results.states.data).digest()) not in taken:
                taken.add(mark)
                blocks.add(KeptBlocks(new), results)


def _check_states(rules: Rules | None, keys: Array, held: Array, given: Array) -> None:
    words = max(held.shape[1], given.shape[1])
    held, given = widen(held, words), widen(given, words)
    rows = np.flatnonzero((held != given).any(axis=1))
    if rules is not None and len(rows):
        rows = rows[~rules.same_positions(held[rows], given[rows])]
    if len(rows):
        row = rows[0]
        both = f" {rules.format(held[row])!r} and {rules.format(given[row])!r}" if rules else ""
        raise CollisionError(
            f"Key collision: the stores' positions{both} both have the key {keys[row]:016x}. "
            "Nothing was merged. Copy each store with one new --zobrist-seed, and merge the copies."
        )


def _explained(
    error: ContradictionError, parts: list["Contribution"], rules: Rules | None
) -> ContradictionError:
    from ..graph.graph import DisagreementError

    what = str(error) if isinstance(error, DisagreementError) else "the bounds"
    if error.key is None:
        return ContradictionError(f"The stores disagree on {what}. Nothing was merged.")
    where, claims = f"node {error.key:016x}", []
    for part in parts:
        found = part.database.select(schema.node, "key", np.array([error.key], np.uint64))
        if len(found["id"]):
            claims.append(f"{part.label} has {interval_text(found['low'][0], found['high'][0])}")
            if rules is not None:
                where = f"position {rules.format(found['state'][0])!r} ({error.key:016x})"
    return ContradictionError(
        f"The stores contradict each other, or themselves, on {what} at {where}: "
        f"{', and '.join(claims)}. Nothing was merged. Run `negastore verify --deep` on each.",
        error.key,
    )
