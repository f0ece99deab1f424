"""Certificates: their size, and the time to write and to check them."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from negastore.proof.certificate import checker

from .bench import Bench, Figure, expect
from .own_games import decorated
from .processes import measure

CONNECT4 = "connect4:width=5,height=5"
PLAIN_CONNECT4 = f"{Path(__file__).parents[1] / 'examples' / 'plain_connect4.py'}:Connect4"
GRID, BITS = "domineering.py:Domineering", "domineering_bits.py:Domineering"
METHODS = "moves", "play", "value", "symmetries"
SYMMETRIES = "--trust", "symmetries"
STORED_PROOF = 31_675
"""The positions that a checker needs of the proof of Domineering 6x6 that release 1.1.0 stores."""


def _certified(bench: Bench, game: str, value: int, *flags: str):
    file = bench.new().with_suffix(".cert")
    run = bench.negastore("certify", bench.new(), file, "--game", game, *flags)
    expect(run.json["value"], value)
    return run


def _size(work: str, made: dict[str, int]) -> Figure:
    return Figure(f"{work}: size", 8 * made["bytes"], "one a position", made["positions"], "bits")


def _checking(file: str, game: str) -> tuple[float, float]:
    """The CPU seconds of a check, and of just its calls of the class's methods."""
    path, _, name = game.rpartition(":")
    kind, calls = checker.load(Path(path), name)[0], {method: [] for method in METHODS}
    began = time.process_time()
    checker.check(file, kind)
    seconds = time.process_time() - began

    def noting(method: str):
        def call(*arguments):
            calls[method].append(arguments)
            return own[method](*arguments)

        return call

    own = {method: getattr(kind, method) for method in METHODS}
    for method in METHODS:
        setattr(kind, method, noting(method))
    checker.check(file, kind)
    began = time.process_time()
    for method in METHODS:
        deque(starmap(own[method], calls[method]), 0)
    return seconds, time.process_time() - began


def certificates(bench: Bench) -> Iterator[Figure]:
    grid, bits = (decorated(bench, name) / name for name in (GRID, BITS))
    for work, game, plain, value, flags in [
        ("Domineering 6x6", f"{grid}:rows=6,cols=6", grid, 1, SYMMETRIES),
        ("The same on bits", f"{bits}:rows=6,columns=6", bits, 1, SYMMETRIES),
        ("Connect Four 5x5", CONNECT4, PLAIN_CONNECT4, 0, ()),
    ]:
        made = _certified(bench, game, value, *flags).json
        if value:
            yield Figure(work, made["positions"], "1.1.0's stored proof", STORED_PROOF, "positions")
        yield _size(work, made)
        ours, theirs = measure([sys.executable, "-m", __name__, made["file"], plain]).json
        yield Figure(f"{work}: checking", ours, "its calls of the class", theirs)


def certifying(bench: Bench) -> Iterator[Figure]:
    """In CPU time. Each `certify` is in a new store, and so includes a solve."""
    bits = f"{decorated(bench, BITS) / BITS}"
    for work, game, small, value, trusts in [
        ("Domineering 7x7", bits, f"{bits}:rows=6,columns=6", 1, "symmetries"),
        ("Connect Four 5x5", CONNECT4, "connect4:width=5,height=4", 0, ""),
    ]:
        _certified(bench, small, value, "--trust", trusts)  # which fills Numba's cache
        solve = bench.negastore("solve", bench.new(), "--game", game)
        ours = _certified(bench, game, value, "--trust", trusts)
        yield Figure(f"{work}: `certify`", ours.cpu_seconds, "`solve`", solve.cpu_seconds)
        yield _size(work, ours.json)


if __name__ == "__main__":
    print(list(_checking(*sys.argv[1:])))
