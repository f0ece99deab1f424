"""Writing a store's tablebases again under another Zobrist table, which may turn their states."""

import logging
from collections.abc import Iterator
from contextlib import closing

from ..db.tablebases import Record, TablebaseWriter
from ..errors import Error
from ..limits import cores, memory_bytes
from ..rules.interface import Rules
from ..tablebase import packing
from ..tablebase.blocks import DIRECTORY
from ..tablebase.reading import Tablebases
from ..tablebase.resources import CrampedError, Resources
from ..values import Array, states_from_bytes, states_to_bytes


def repack(old: Tablebases, new: TablebaseWriter, rules: Rules) -> None:
    """`rules` have the new seed."""
    if len(old.reader.records()) > len(old.records):
        logging.getLogger(__name__).warning("Unfinished tablebases are left out of the copy.")
    with closing(Resources(memory_bytes(None), cores())) as resources:
        for record in old.records:
            try:
                size = _blocks(old, new, record, rules, resources)
            except CrampedError as error:
                raise Error(f"{error} more than a third of this machine's memory.") from None
            census = old.reader.census(record.number)
            turned = rules.identify(states_from_bytes([row.state for row in census]))[1]
            pairs = zip(census, states_to_bytes(turned), strict=True)
            new.add_census(record.number, [row._replace(state=state) for row, state in pairs])
            new.save(record._replace(bytes=size))
            new.flush()


def _blocks(
    old: Tablebases, new: TablebaseWriter, record: Record, rules: Rules, resources: Resources
) -> int:
    """Returns their bytes."""

    def positions() -> Iterator[tuple[Array, Array]]:
        for decoded in old.blocks(record.number):
            states, codes = decoded()
            yield rules.identify(states)[1], codes

    directory = old.directory(record.number)
    sample = packing.Sample(record.positions, words := directory.firsts.shape[1])
    for states, _ in positions():
        sample.add(states)
    packer = packing.Packer(sample.cuts(lambda states: states), lambda states: states, resources)
    packer.load(positions(), record.positions, words)
    parts, count, size = [], 0, 0
    for packed in resources.each(packer.pack, range(packer.parts)):
        new.add_blocks(record.number, count + 1, packed.blocks)
        new.flush()
        parts.append([packed.firsts, packed.counts])
        count, size = count + len(packed.blocks), size + sum(map(len, packed.blocks))
    new.add_blocks(record.number, DIRECTORY, [data := packing.directory(parts, directory.palette)])
    return size + len(data)
