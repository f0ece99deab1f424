"""How far the work on a tablebase has got, and which scratch files hold it.

A tier's positions are numbered from 0 in the order of its layers.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...values import Array
from ..outcomes import OUTCOME
from .scratch import File, Scratch


@dataclass(frozen=True)
class Waiting:
    """Children, which may be new."""

    ply: int
    run: File
    shared: bool
    """Whether a `Piece` also has it."""


@dataclass(frozen=True)
class Layer:
    """Some of a tier's positions that lie equally far from the root."""

    ply: int
    first: int
    run: File


@dataclass(frozen=True)
class Piece:
    """The moves of some consecutive positions of one layer."""

    first: int
    count: int
    tiers: list[int]
    runs: list[File]
    """For each of those tiers, the distinct children in it."""
    children: int
    """In all the runs."""
    moves: File | None
    """See `expanding.Moves`."""
    ends: list[int]
    """The distinct values that moves end the game with."""


@dataclass(frozen=True)
class Parents:
    """Who leads to the positions with the numbers from `first` to `last`: see `retrograde`."""

    first: int
    last: int
    file: File


@dataclass
class Tier:
    number: int
    above: int
    """The least tier that has a move into it."""
    waiting: list[Waiting] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    seen: list[File] = field(default_factory=list)
    """The layers' positions again, with small runs merged."""
    pieces: list[Piece] = field(default_factory=list)
    count: int = 0
    expanded: int = 0
    inner: bool = False
    """Whether it has moves inside it."""
    solved: list[File] = field(default_factory=list)
    """Its positions, marked with their codes, for as long as tiers above need them."""
    census: list[list[Any]] = field(default_factory=list)
    """Rows of ply, code, positions, unfolded, and an example in hex."""
    index: int = 0
    """Once it is finished, the number of its index block."""
    bytes: int = 0

    def layer(self, number: int) -> Layer:
        return self.layers[bisect_right(self.layers, number, key=lambda layer: layer.first) - 1]


@dataclass
class Stage:
    """The work on the tier in hand. If any of it is lost, it is all done again."""

    step: int = 0
    done: int = 0
    """How many of the step's items."""
    cursor: list[int] | None = None
    """The key at which its next range starts."""
    pieces: list[Piece] = field(default_factory=list)
    answers: list[File] = field(default_factory=list)
    edges: list[File] = field(default_factory=list)
    waits: list[File] = field(default_factory=list)
    parents: list[Parents] = field(default_factory=list)
    exits: list[int] = field(default_factory=list)
    labels: list[File] = field(default_factory=list)
    codes: list[File] = field(default_factory=list)
    solved: list[File] = field(default_factory=list)
    states: list[File] = field(default_factory=list)
    census: list[list[Any]] = field(default_factory=list)
    firsts: list[File] = field(default_factory=list)
    blocks: int = 0
    bytes: int = 0


class Palette:
    """The outcomes so far. An entry's *code* is the place of its own."""

    def __init__(self, outcomes: Iterable[Iterable[int]] = ()) -> None:
        self.outcomes = np.array([*map(tuple, outcomes)], OUTCOME)
        self._codes = {outcome: code for code, outcome in enumerate(self.outcomes.tolist())}

    def add(self, outcomes: Array) -> Array:
        """Their codes."""
        listed = outcomes.tolist()
        if new := [outcome for outcome in dict.fromkeys(listed) if outcome not in self._codes]:
            self._codes |= {outcome: code for code, outcome in enumerate(new, len(self.outcomes))}
            self.outcomes = np.append(self.outcomes, np.array(new, OUTCOME))
        return np.array([self._codes[outcome] for outcome in listed], np.int64)


class State:
    """It may be stored whenever the `Pacer` is called, so change it only between such calls."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.tiers: dict[int, Tier] = {}
        self.stage, self.palette = Stage(), Palette()
        self.changed: set[int] = set()
        """Add a tier's number with each change to it."""
        self.dropped: list[int] = []

    def drop(self, *lists: list[File]) -> None:
        """Empty the lists, whose files are needed no more."""
        for files in lists:
            self.dropped += [file.name for file in files if not file.inline]
            files.clear()
