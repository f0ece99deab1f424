"""Chess: composers' mates beside Stockfish, and endgames."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

from tests.shared import DATA

from .bench import Bench, Figure, expect
from .processes import Measured

PROBLEMS = DATA / "chess" / "mates.epd"
PATIENCE = 30
KRK = "8/8/2R5/3k4/8/8/8/1K6 w"
SMALL = "k7/8/8/p1p1p1p1/PpPpPpPp/1P1P1P1P/8/K7 w"
"""Solved first, to fill Numba's cache."""
LONGEST = {"KQKR": ("8/8/r7/8/3k4/8/8/K1Q5 w", 69), "KBNK": ("8/8/8/8/8/8/2k5/KNB5 w", 65)}
"""Each ending's longest mate, and its plies by Gaviota's tables."""
FOUR_MEN = "8/8/8/3k4/8/8/8/KBB5 w", "8/7n/8/3k4/8/8/8/KB6 w"
TRADES = {
    "6k1/B7/8/8/1K6/8/1n6/1B6 w": 5, "8/8/n7/6B1/B7/8/7k/K7 w": 7, "8/4k3/8/B7/B7/K7/8/7n w": 7,
    "1n6/8/8/7B/1B6/8/5K2/2k5 w": 7, "1k6/8/K7/8/8/n7/5B2/3B4 w": 9,
}  # fmt: skip
"""Random positions of KBBKN, and the plies in which White forces a won ending of four men."""


def _stockfish(program: str, fen: str, moves: int) -> tuple[float, bool]:
    """The seconds of a process that stops at the limit, and whether it found the mate."""
    began, score = time.perf_counter(), None
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([program], **pipes) as engine:
        engine.stdin.write(
            f"setoption name Threads value 2\nsetoption name Hash value 256\nposition fen {fen}\n"
            f"go mate {moves} movetime {1000 * PATIENCE}\n"
        )
        for line in engine.stdout:
            if line.startswith("bestmove"):
                break
            score = found[1] if (found := re.search(r"score (\w+ -?\d+)", line)) else score
        engine.stdin.write("quit\n")
    return time.perf_counter() - began, score == f"mate {moves}"


def mates(bench: Bench) -> Iterator[Figure]:
    """Each problem in a process and a store of its own, and then all as one list."""
    program = shutil.which("stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if not (program and PROBLEMS.exists()):
        print(f"The row mates needs Stockfish, and {PROBLEMS}.", file=sys.stderr)
        return
    problems = [(fen, int(n)) for fen, n in re.findall(r"(.*) dm (\d+);", PROBLEMS.read_text())]
    solve = partial(_shortest, bench)
    solve("--position", problems[-1][0])
    theirs: list[float] = []

    def stockfish(fens: list[str], length: int) -> float:
        seconds, found = zip(*(_stockfish(program, fen, length) for fen in fens), strict=True)
        print(f"Stockfish finds {sum(found)} of the mates in {length}.", file=sys.stderr)
        theirs.extend(seconds)
        return sum(seconds)

    for length in sorted({moves for _, moves in problems}):
        fens = [fen for fen, moves in problems if moves == length]
        ours = [solve("--position", fen, "--max-time", PATIENCE) for fen in fens]
        expect([run.json["distance"] for run in ours], [2 * length - 1] * len(fens))
        work, seconds = f"{len(fens)} mates in {length}", sum(run.seconds for run in ours)
        yield Figure(work, seconds, "Stockfish", partial(stockfish, fens, length))
    run = solve("--positions", PROBLEMS)
    distances = [json.loads(line)["distance"] for line in run.output.splitlines()]
    expect(distances, [2 * moves - 1 for _, moves in problems])
    yield Figure(f"All {len(problems)}, as a list", run.seconds, "Stockfish", lambda: sum(theirs))


def _shortest(bench: Bench, *arguments: object) -> Measured:
    return bench.negastore("solve", bench.new(), "--game", "chess", "--shortest", *arguments)


def endgames(bench: Bench) -> Iterator[Figure]:
    def full(game: str) -> float:
        for fen in (SMALL, KRK):
            how = ("--game", game, "--strategy", "full", "--position", fen)
            run = bench.negastore("solve", bench.new(), *how)
        expect(run.json["value"], 1)
        return run.seconds

    def tablebase(fen: str) -> tuple[Measured, dict[str, int]]:
        game = ("--game", "chess:symmetry=on", "--strategy", "tablebase", "--position", fen)
        run = bench.negastore("solve", db := bench.new(), *game)
        return run, bench.negastore("status", db).json

    theirs = full("chess")
    yield Figure("`full` on KRK with `symmetry=on`", full("chess:symmetry=on"), "without", theirs)
    tablebase(KRK)
    for name, (fen, plies) in LONGEST.items():
        run, status = tablebase(fen)
        expect(run.json["distance"], plies)
        count = sum(part["positions"] for part in status["tablebases"])
        work = f"Tablebase of {name}: {count:,} positions, {status['bytes'] / count:.2f} bytes each"
        yield Figure(work, run.seconds, "`full` on KRK", theirs)


def trades(bench: Bench) -> Iterator[Figure]:
    """A run that is stopped counts for its limit."""
    db = bench.new()
    for fen in FOUR_MEN:
        how = "--game", "chess:symmetry=on", "--strategy", "tablebase", "--position", fen
        bench.negastore("solve", db, *how)
    bench.inside("trading_down", db, next(iter(TRADES)), 2 * PATIENCE, "joined")  # which compiles
    for fen, plies in TRADES.items():
        (value, ours), (other, theirs) = (
            bench.inside("trading_down", db, fen, PATIENCE, how).json for how in ("joined", "apart")
        )
        expect((value, other or 1), (1, 1))
        yield Figure(f"KBBKN, won by a trade in {plies} plies", ours, "no look-ups", theirs)
