"""Tablebases: building, asking and checking."""

import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from . import own_games
from .bench import Bench, Figure, connect4, expect
from .processes import Measured, measure, median

DOBUTSU = f"{own_games.DOBUTSU}:Dobutsu"
TANAKA = [(-1, 40_328_395, 171), (0, 2_682_700, None), (1, 56_474_473, 172)]
C_SOLVER_SPEED, C_SOLVER_MEGABYTES = 25, 167
"""clausecker/dobutsu: how much faster it is than the plain class's expansion, and its size."""
SAMPLE = 30_000
BY_TIERS = own_games.GAMES / "connect4_tiers.py"


def _build(bench: Bench, game: str, *flags: object) -> tuple[Measured, Path, int]:
    """The run, the store and its positions."""
    run = bench.negastore(
        "solve", db := bench.new(), "--game", game, "--strategy", "tablebase", *flags
    )
    return run, db, bench.negastore("status", db).json["tablebases"][0]["positions"]


def _verified(bench: Bench, db: Path, game: str, building: float, *flags: object) -> Figure:
    run = bench.negastore("verify", db, "--game", game, *flags)
    expect(run.json["problems"], [])
    return Figure("`verify` of it", run.seconds, "building it", building)


def _warm(bench: Bench, game: str) -> None:
    _verified(bench, _build(bench, game)[1], game, 0)


def dobutsu(bench: Bench) -> Iterator[Figure]:
    _warm(bench, f"{DOBUTSU}:drops=off")
    began = time.perf_counter()
    run, db = _killed(bench, DOBUTSU, [10], "--memory", "4GiB")
    seconds, positions = time.perf_counter() - began, sum(count for _, count, _ in TANAKA)
    expect((run.json["value"], run.json["distance"]), (-1, 77))
    with closing(sqlite3.connect(db)) as sql:
        totals = "SELECT (low + high) / 2, sum(positions), max(distance) FROM census GROUP BY 1"
        expect(sql.execute(totals).fetchall(), TANAKA)

    def theirs() -> float:
        each = bench.inside("dobutsu_expansion", own_games.DOBUTSU, SAMPLE).json
        return each * positions / C_SOLVER_SPEED

    work = "All of Dobutsu shogi, killed once on the way"
    yield Figure(work, seconds, "the C solver", theirs)
    yield Figure(
        "Its store", db.stat().st_size / 1e6, "the C solver's", C_SOLVER_MEGABYTES, "MB on disk"
    )
    yield Figure("Its peak memory", run.megabytes, "`--memory`", 4096, "MiB of memory")
    bench.negastore("solve", few := bench.new(), "--game", DOBUTSU, "--strategy", "full",
                    "--batch-size", 50, "--max-batches", 1)  # fmt: skip
    ours, small = (
        median([bench.negastore("query", at, "--game", DOBUTSU) for _ in range(7)])
        for at in (db, few)
    )
    yield Figure("`query` in it", ours.seconds, "in a small store", small.seconds)
    yield _verified(bench, db, DOBUTSU, seconds, "--memory", "4GiB")


def tablebase(bench: Bench) -> Iterator[Figure]:
    _warm(bench, connect4(4, 5))
    run, db, positions = _build(bench, game := connect4(5, 4))
    full, _, status = bench.five_by_four
    expect(run.json["value"], full.json["value"])
    yield Figure("Tablebase of 5x4", run.seconds, "`--strategy full`", full.seconds)
    yield _verified(bench, db, game, run.seconds)
    size = _killed(bench, game, [3, 8], "--batch-size", 200_000)[1].stat().st_size
    yield Figure("Its store after two kills, a position", size / positions, "`full`'s, a node",
                 status["bytes"] / status["nodes"], "B")  # fmt: skip
    for size in ((5, 5), (6, 4)):
        larger, _, more = _build(bench, connect4(*size))
        expect(larger.json["value"], -(size == (6, 4)))
        work = f"Tablebase of {size[0]}x{size[1]}, for each of {more:,} positions"
        yield Figure(work, 1e6 * larger.seconds / more, "5x4", 1e6 * run.seconds / positions, "µs")


def _by_tiers(bench: Bench, width: int, height: int) -> Iterator[Figure]:
    """The script's time is what it reports, which leaves out its compiling."""
    _warm(bench, "connect4:width=4,height=4")
    game = f"connect4:width={width},height={height}"
    run, db, positions = _build(bench, game, "--memory", "1GB")
    script = measure([sys.executable, BY_TIERS, width, height, 1])
    count, value, seconds = script.output.split()
    expect((positions, run.json["value"]), (int(count), int(value)))
    idle = measure([sys.executable, BY_TIERS, 4, 2, 1]).cpu_seconds
    yield Figure(f"Tablebase of {width}x{height}", run.seconds, "the script", float(seconds))
    yield Figure("Its processor time", run.cpu_seconds, "the script", script.cpu_seconds - idle)
    yield Figure("Its peak memory", run.megabytes, "the script", script.megabytes, "MiB of memory")
    yield Figure("Its store, a position", db.stat().st_size / positions, "a plain row", 8, "B")


def tiers(bench: Bench) -> Iterator[Figure]:
    return _by_tiers(bench, 5, 5)


def large_tiers(bench: Bench) -> Iterator[Figure]:
    return _by_tiers(bench, 6, 5)


def entries(bench: Bench) -> Iterator[Figure]:
    """In processor time."""
    bench.warm(game := f"{DOBUTSU}:drops=off", "solve", "--strategy", "tablebase")
    run, db, _ = _build(bench, game)
    spent = bench.inside("studying", db, game, 20_000).json
    yield Figure("All of `entries()`", spent["entries"], "the build", run.cpu_seconds)
    yield Figure("With their positions", spent["format"], "the build", run.cpu_seconds)
    yield Figure("`export` to Parquet", spent["export"], "the build", run.cpu_seconds)
    for name, work in (("lookup", "`lookup` of a text"), ("objects", "`lookup` of an object")):
        yield Figure(work, 1e6 * spent[name], "`query_many`", 1e6 * spent["query_many"], "µs")


def _killed(bench: Bench, game: str, kills: list[int], *flags: object) -> tuple[Measured, Path]:
    """Kill a build once it has so many batches, and again. Returns the last run, and the store."""
    db = bench.empty(game)
    arguments = ["solve", db, "--game", game, "--strategy", "tablebase", *map(str, flags)]
    for batches in kills:
        with (
            subprocess.Popen([*bench.command, *arguments], stderr=subprocess.DEVNULL) as doomed,
            closing(sqlite3.connect(db)) as sql,
        ):
            while sql.execute("SELECT count(*) FROM batches").fetchall()[0][0] < batches:
                expect(doomed.poll(), None)
                time.sleep(0.02)
            doomed.kill()
    return bench.negastore(*arguments), db
