"""Writing a store's tablebases again under another Zobrist table, which may turn their states."""

import logging
from contextlib import closing
from itertools import count

from ..db.tablebases import Record, TablebaseWriter
from ..limits import cores, memory_bytes
from ..parallel.task import Worker
from ..parallel.threads import Threads
from ..rules.interface import Rules
from ..tablebase import blocks
from ..tablebase.build import packing
from ..tablebase.build.runner import Pacer, Runner, temporary_runner
from ..tablebase.build.scratch import File, Scratch
from ..tablebase.build.state import Stage, State, Tier
from ..tablebase.reading import Packed, Tablebases
from ..values import Array, states_from_bytes, states_to_bytes


def repack(old: Tablebases, new: TablebaseWriter, rules: Rules) -> None:
    """`rules` have the new seed."""
    if len(old.reader.records()) > len(old.records):
        logging.getLogger(__name__).warning("Unfinished tablebases are left out of the copy.")
    with (
        closing(Threads(Worker(rules, 0), 1)) as pool,
        temporary_runner(
            pool, memory_bytes(None), cores() if rules.compiled else 1, Pacer()
        ) as runner,
    ):
        for record in old.records:
            size, census = _blocks(old, new, record, runner), old.reader.census(record.number)
            turned = _turned(rules, states_from_bytes([row.state for row in census]))
            pairs = zip(census, states_to_bytes(turned), strict=True)
            new.add_census(record.number, [row._replace(state=state) for row, state in pairs])
            new.save(record._replace(bytes=size))
            new.flush()


def _turned(rules: Rules, states: Array) -> Array:
    return rules.tabled(states) if rules.tabled else rules.identify(states)[1]


def _turn(rules: Rules, scratch: Scratch, packed: list[Packed]) -> list[File]:
    states, codes = packing.joined([one.block() for one in packed])
    return packing.sorted_runs(scratch, _turned(rules, states), codes)


def _blocks(old: Tablebases, new: TablebaseWriter, record: Record, runner: Runner) -> int:
    """Returns their bytes. A position's images are all in its tier."""
    directory, state, numbers = old.directory(record.number), State(runner.scratch), count(1)
    indexes, size = dict[int, int](), 0

    def add_blocks(data: list[bytes]) -> None:
        for one in data:
            new.add_blocks(record.number, number := next(numbers), [one])
            indexes[tier] = number
        new.flush()

    for tier in directory.tiers:
        state.stage, packed = Stage(), old.index(record.number, tier).each(old.reader)
        for _, runs in packing.on_blocks(runner, _turn, packed):
            state.stage.states += runs
        packing.Packer(state, runner, add_blocks, lambda _: None).pack(Tier(tier, tier))
        runner.scratch.delete(state.dropped)
        size, state.dropped = size + state.stage.bytes, []
    data = blocks.encode_directory(directory._replace(tiers=indexes))
    new.add_blocks(record.number, blocks.DIRECTORY, [data])
    return size + len(data)
