"""Tablebases: building, asking and checking."""

import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from . import own_games
from .bench import Bench, Figure, connect4, expect
from .chess_rows import KRK, LONGEST
from .processes import Measured, measure, median

DOBUTSU = f"{own_games.DOBUTSU}:Dobutsu"
GOBBLERS = f"{own_games.DOBUTSU.with_name('gobblers.py')}:Gobblers"
CHESS, KBBKN = "chess:symmetry=on", "8/8/8/3k4/7n/8/8/KBB5 w"
SIX_BY_FIVE = "connect4:width=6,height=5"
TANAKA = [(40_328_395, 171), (2_682_700, None), (56_474_473, 172)]
C_SOLVER_SPEED = 25
"""How much faster clausecker/dobutsu is than the plain class's expansion."""
SAMPLE = 30_000
BY_TIERS = own_games.GAMES / "connect4_tiers.py"


class Built(NamedTuple):
    run: Measured
    db: Path
    positions: int

    @property
    def each(self) -> float:
        """In microseconds."""
        return 1e6 * self.run.seconds / self.positions

    def census(self, columns: str) -> list[Any]:
        """For the losses, the draws and the wins."""
        with closing(sqlite3.connect(self.db)) as sql:
            return sql.execute(f"SELECT {columns} FROM census GROUP BY (low + high) / 2").fetchall()


@cache
def _build(bench: Bench, game: str, *flags: object, kills: tuple[int, ...] = ()) -> Built:
    """It is killed once it has each of so many batches. The seconds are those of all runs."""
    db, began = bench.empty(game), time.perf_counter()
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
    run = bench.negastore(*arguments)._replace(seconds=time.perf_counter() - began)
    return Built(run, db, bench.negastore("status", db).json["tablebases"][0]["positions"])


def _verified(bench: Bench, built: Built, game: str, *flags: object) -> Figure:
    run = bench.negastore("verify", built.db, "--game", game, *flags)
    expect(run.json["problems"], [])
    work = f"`verify` of it, in {run.megabytes:.0f} MiB"
    return Figure(work, run.seconds, "building it", built.run.seconds)


def _warm(bench: Bench, game: str, *flags: object) -> None:
    _verified(bench, _build(bench, game, *flags), game)


def _sizes(built: Built, megabytes: int) -> Iterator[Figure]:
    allowed, size = megabytes * 1e6 / 2**20, built.db.stat().st_size / built.positions
    yield Figure("Its peak memory", built.run.megabytes, "`--memory`", allowed, "MiB of memory")
    yield Figure(f"Its store, for each of {built.positions:,}", size, "a plain row", 8, "B")


def _dobutsu(bench: Bench, megabytes: int) -> Built:
    _warm(bench, f"{DOBUTSU}:drops=off")
    built = _build(bench, DOBUTSU, "--memory", f"{megabytes}MB")
    expect((built.run.json["value"], built.run.json["distance"]), (-1, 77))
    expect(built.census("sum(positions), max(distance)"), TANAKA)
    return built


def dobutsu(bench: Bench) -> Iterator[Figure]:
    built = _dobutsu(bench, 4000)

    def theirs() -> float:
        each = bench.inside("dobutsu_expansion", own_games.DOBUTSU, SAMPLE).json
        return each * built.positions / C_SOLVER_SPEED

    yield Figure("All of Dobutsu shogi in 4GB", built.run.seconds, "the C solver", theirs)
    yield from _sizes(built, 4000)
    bench.negastore("solve", few := bench.new(), "--game", DOBUTSU, "--strategy", "full",
                    "--batch-size", 50, "--max-batches", 1)  # fmt: skip
    ours, small = (
        median([bench.negastore("query", at, "--game", DOBUTSU) for _ in range(7)])
        for at in (built.db, few)
    )
    yield Figure("`query` in it", ours.seconds, "in a small store", small.seconds)


def cramped_dobutsu(bench: Bench) -> Iterator[Figure]:
    built, roomy = _dobutsu(bench, 1000), _dobutsu(bench, 4000)
    yield Figure("All of Dobutsu shogi in 1GB", built.run.seconds, "in 4GB", roomy.run.seconds)
    yield from _sizes(built, 1000)
    yield _verified(bench, built, DOBUTSU, "--memory", "1GB")


def entries(bench: Bench) -> Iterator[Figure]:
    """Ours in processor time."""
    run, db, _ = _dobutsu(bench, 1000)
    spent = bench.inside("studying", db, DOBUTSU, 100_000).json
    yield Figure("All of `entries()`", spent["entries"], "the build", run.seconds)
    yield Figure("With their positions", spent["format"], "the build", run.seconds)
    yield Figure("`export` to Parquet", spent["export"], "the build", run.seconds)
    for name, work in (("lookup", "`lookup` of a text"), ("objects", "`lookup` of an object")):
        yield Figure(work, 1e6 * spent[name], "`query_many`", 1e6 * spent["query_many"], "µs")


def gobblers(bench: Bench) -> Iterator[Figure]:
    _warm(bench, f"{GOBBLERS}:sizes=1")
    built = _build(bench, GOBBLERS, "--memory", "2GB")
    expect((built.run.json["value"], built.run.json["distance"]), (1, 13))
    expect(built.census("sum(positions)")[1], (104_150,))
    ours, theirs = (
        1000 * one.each / bench.inside("moves_each", one.db, game).json
        for one, game in ((built, GOBBLERS), (_dobutsu(bench, 1000), DOBUTSU))
    )
    yield Figure("Gobblet Gobblers, for each move", ours, "Dobutsu in 1GB", theirs, "ns")
    yield from _sizes(built, 2000)
    yield _verified(bench, built, GOBBLERS, "--memory", "2GB")


def five_men(bench: Bench) -> Iterator[Figure]:
    _warm(bench, CHESS, "--position", KRK)
    small, built = (
        _build(bench, CHESS, "--position", fen, "--memory", "4GB")
        for fen in (LONGEST["KQKR"][0], KBBKN)
    )
    expect(built.census("max(distance)")[-1], (2 * 78 - 1,))
    yield Figure("KBBKN, for each position", built.each, "KQKR", small.each, "µs")
    yield from _sizes(built, 4000)
    yield _verified(bench, built, CHESS, "--memory", "4GB")


def tablebase(bench: Bench) -> Iterator[Figure]:
    _warm(bench, connect4(4, 5))
    built, (full, _, _) = _build(bench, game := connect4(5, 4)), bench.five_by_four
    expect(built.run.json["value"], full.json["value"])
    yield Figure("Tablebase of 5x4", built.run.seconds, "`--strategy full`", full.seconds)
    yield _verified(bench, built, game)
    two, one = (_build(bench, connect4(6, 4), "--workers", count) for count in (2, 1))
    expect((two.run.json["value"], one.run.json["value"]), (-1, -1))
    yield Figure("Of 6x4, on two workers", two.run.seconds, "one", one.run.seconds)


def _six_by_five(bench: Bench) -> Built:
    _warm(bench, "connect4:width=5,height=4")
    built = _build(bench, SIX_BY_FIVE, "--memory", "1GB", kills=(15, 60))
    expect((built.run.json["value"], built.census("sum(unfolded)")[-1]), (0, (1_197_631_916,)))
    return built


def tiers(bench: Bench) -> Iterator[Figure]:
    """The script's time is what it reports, which leaves out its compiling."""
    built, script = _six_by_five(bench), measure([sys.executable, BY_TIERS, 6, 5, 1])
    count, _, seconds = script.output.split()
    expect(built.positions, int(count))
    yield Figure("Connect Four 6x5, killed twice", built.run.seconds, "the script", float(seconds))
    yield from _sizes(built, 1000)
    yield _verified(bench, built, SIX_BY_FIVE, "--memory", "1GB")


def large_tiers(bench: Bench) -> Iterator[Figure]:
    small = _six_by_five(bench)
    built = _build(bench, game := "connect4:width=5,height=7", "--memory", "4GB")
    expect(built.run.json["value"], 0)
    yield Figure("Connect Four 5x7, for each position", built.each, "6x5", small.each, "µs")
    yield from _sizes(built, 4000)
    yield _verified(bench, built, game, "--memory", "4GB")
