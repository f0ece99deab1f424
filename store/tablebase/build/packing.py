"""From a solved tier's runs to its blocks and its census, and from blocks back to runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ...rules.children import rows_are_states, rows_of, states_of
from ...rules.interface import Rules
from ...values import Array, stack_rows, states_to_bytes, swapped
from .. import blocks
from ..blocks import Block
from ..outcomes import as_rows
from ..reading import Packed
from . import runs, sorting
from .backwards import load_codes, percent
from .children import keys_of
from .index import Index
from .runner import Runner
from .runs import Runs, Slices
from .scratch import File, Scratch
from .state import Layer, Piece, State, Tier
from .tasks import Call

Census = list[list[Any]]
"""See `Tier.census`."""


def enter(
    rules: Rules, scratch: Scratch, layer: Layer, piece: Piece, file: File, palette: Array,
    needed: bool,
) -> tuple[list[File], list[File], Census]:  # fmt: skip
    """With their codes: a piece's rows if `needed`, and its states if those differ; its census."""
    keys = runs.span(scratch, layer.run, piece.first - layer.first, piece.count)[0]
    places, outcomes = load_codes(scratch, file)
    (index := Index(words=2)).add(as_rows(palette))
    own = index.find(as_rows(outcomes)).astype(np.int64)
    codes, plain = own.take(places), rows_are_states(rules)
    solved, states, census = runs.write(scratch, keys, codes) if needed or plain else [], [], []
    size = scratch.rows(states_of(rules, swapped(keys[-1:])).shape[1] + 1)
    for start in range(0, len(keys), size):
        some, marks = states_of(rules, swapped(keys[start:][:size])), codes[start:][:size]
        census += _census(rules, layer.ply, some, marks)
        states += [] if plain else sorted_runs(scratch, some, marks)
    return solved, states, census


def sorted_runs(scratch: Scratch, rows: Array, codes: Array) -> list[File]:
    return runs.write(scratch, *sorting.sort(keys_of(rows), codes.astype(np.int64)))


def _census(rules: Rules, ply: int, states: Array, codes: Array) -> Census:
    counts, images = np.bincount(codes), rules.image_counts(states)
    firsts, met = np.full(len(counts), len(codes)), np.flatnonzero(counts)
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    unfolded = None if images is None else np.bincount(codes, images)
    return [
        [ply, code, int(counts[code]), None if unfolded is None else int(unfolded[code]), one.hex()]
        for code, one in zip(met.tolist(), states_to_bytes(states[firsts[met]]), strict=True)
    ]


class Tally:
    """Adds rows to a census, in place. The first example of each kind stays."""

    def __init__(self, census: Census) -> None:
        self.census, self._rows = census, {(row[0], row[1]): row for row in census}

    def add(self, rows: Census) -> None:
        for ply, code, positions, unfolded, example in rows:
            if (row := self._rows.get((ply, code))) is None:
                self.census.append(row := [ply, code, 0, 0, example])
                self._rows[ply, code] = row
            row[2:4] = row[2] + positions, None if None in (unfolded, row[3]) else row[3] + unfolded


def pack(rules: Rules, scratch: Scratch, slices: Slices) -> tuple[list[bytes], list[File]]:
    """A range's blocks, and a file with their first states and their counts."""
    keys, codes = sorting.sort(*runs.gather(scratch, slices))
    if not len(keys):
        return [], []
    states = swapped(keys)
    most = min(blocks.MOST_POSITIONS, max(1, blocks.MOST_BYTES // states.strides[0]))
    count = -(-len(keys) // most)
    bounds, data = np.arange(count + 1) * len(keys) // count, []
    for rows in map(slice, bounds, bounds[1:]):
        scratch.check()
        data.append(blocks.encode(Block(states[rows], codes[rows])))
    return data, [scratch.save(states[bounds[:-1]], np.diff(bounds))]


def unpack(rules: Rules, scratch: Scratch, packed: list[Packed]) -> list[File]:
    states, codes = joined([one.block() for one in packed])
    return sorted_runs(scratch, rows_of(rules, states), codes)


def joined(some: list[Block]) -> Block:
    codes = np.concatenate([block.codes for block in some], dtype=np.int64)
    return Block(stack_rows([block.states for block in some]), codes)


def on_blocks(
    runner: Runner, function: Callable[..., Any], packed: Iterable[Packed], *arguments: Any
) -> Iterator[tuple[Call, Any]]:
    """Call a function with as many blocks at a time as fit."""

    def calls() -> Iterator[Call]:
        group, rows = [], 0
        for one in packed:
            group.append(one)
            rows += one.positions
            if rows >= runner.scratch.rows(len(one.first) // 8 + 2) // 2:
                yield Call(function, (group, *arguments), rows)
                group, rows = [], 0
        if group:
            yield Call(function, (group, *arguments), rows)

    return runner.each(calls())


class Packer:
    """The last two steps of a tier."""

    def __init__(
        self, state: State, runner: Runner, add_blocks: Callable[[list[bytes]], None],
        note: Callable[[str], None],
    ) -> None:  # fmt: skip
        self._state, self._runner, self._add_blocks, self._note = state, runner, add_blocks, note

    def enter(self, tier: Tier) -> None:
        stage, palette = self._state.stage, self._state.palette.outcomes
        left, tally = stage.pieces[stage.done :], Tally(stage.census)
        needed = tier.above < tier.number
        calls = (
            Call(enter, (tier.layer(piece.first), piece, file, palette, needed), piece.count)
            for piece, file in zip(left, stage.codes[stage.done :], strict=True)
        )
        for _, (solved, states, census) in self._runner.each(calls):
            stage.solved += solved
            stage.states += states
            tally.add(census)
            stage.done += 1
            self._note(f"counting, {percent(stage.done, len(stage.pieces))}")
        self._state.drop(stage.codes)

    def pack(self, tier: Tier) -> None:
        """The tier's index is the last block that it adds."""
        stage, scratch = self._state.stage, self._runner.scratch
        for data, firsts in self._runner.sweep(stage, pack, [Runs(stage.states or stage.solved)]):
            self._add(data)
            stage.firsts += firsts
            self._note(f"{stage.blocks:,} blocks")
        states, counts = zip(*map(scratch.load, stage.firsts), strict=True)
        self._add([blocks.encode(Block(stack_rows(states), np.concatenate(counts)))])
        self._state.drop(stage.states, stage.firsts)

    def _add(self, data: list[bytes]) -> None:
        self._add_blocks(data)
        self._state.stage.blocks += len(data)
        self._state.stage.bytes += sum(map(len, data))
