"""What a row is given, and what it yields."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .processes import Measured, measure


class Figure(NamedTuple):
    work: str
    ours: float
    beside: str
    theirs: float | Callable[[], float]
    """A number if it is measured along with ours. For another program it is a function that runs
    it, which is called once for all rounds and releases."""
    unit: str = "s"


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"A wrong answer: {found}, not {wanted}.")


def connect4(width: int, height: int) -> str:
    return f"connect4:width={width},height={height},symmetry=off"


class Bench:
    """One installation of negastore, and a folder of its stores, some of which several rows use.

    A row reaches negastore only through this, and so measures any release alike.
    """

    def __init__(self, folder: Path, python: str, release: "Bench | None" = None) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.python = python
        self.command = [python, "-m", "negastore.cli"]
        self.release = release
        """The bench of the earlier release that `--release` names."""
        self._numbers = itertools.count()

    def negastore(self, *arguments: Any, **environment: str) -> Measured:
        return measure([*self.command, *arguments, "--json"], **environment)

    def inside(self, name: str, *arguments: Any) -> Measured:
        """Call a function of `inside.py` in this installation."""
        return measure([self.python, "-m", "benchmarks.inside", name, *arguments])

    def new(self) -> Path:
        return self.folder / f"{next(self._numbers)}.db"

    def empty(self, game: str, db: Any = None) -> Any:
        self.inside("create", db := db or self.new(), game)
        return db

    def warm(self, game: str, *arguments: Any) -> None:
        """Fill Numba's cache."""
        command, *rest = arguments
        self.negastore(
            command, self.new(), "--game", game, *rest, "--max-batches", 1, "--batch-size", 50
        )

    def full(self, game: str, *arguments: Any, db: Any = None) -> tuple[Measured, Any, Any]:
        self.warm(game, "solve", "--strategy", "full")
        db = db or self.new()
        run = self.negastore("solve", db, "--game", game, "--strategy", "full", *arguments)
        return run, db, self.negastore("status", db).json

    @cached_property
    def five_by_four(self) -> tuple[Measured, Any, Any]:
        return self.full(connect4(5, 4))

    @cached_property
    def four_by_six(self) -> tuple[Measured, Any, Any]:
        return self.full(connect4(4, 6))


Row = Callable[[Bench], Iterator[Figure]]
