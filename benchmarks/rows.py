"""The measurements. Each yields its figures: work, our result, the peer, its result, the ratio."""

import itertools
import logging
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from negastore import open as open_store
from tests import postgres

from .processes import NEGASTORE, Measured, median, negastore, peer

Figure = tuple[str, str, str, str, str]
OPENINGS = ("44", "453", "4453", "3344", "43443", "444444", "415263")


def connect4(width: int, height: int) -> str:
    return f"connect4:width={width},height={height},symmetry=off"


def times(work: str, ours: float, beside: str, theirs: float) -> Figure:
    return work, f"{ours:.2f} s", beside, f"{theirs:.2f} s", f"{ours / theirs:.2f}x the time"


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"A wrong answer: {found}, not {wanted}.")


class Bench:
    """A folder of stores, some of which several rows use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()

    def new(self) -> Path:
        return self.folder / f"{next(self._numbers)}.db"

    def warm(self, game: str, *arguments: Any) -> None:
        """Fill Numba's cache."""
        command, *rest = arguments
        negastore(
            command, self.new(), "--game", game, *rest, "--max-batches", 1, "--batch-size", 50
        )

    def full(self, game: str, *arguments: Any, db: Any = None) -> tuple[Measured, Any, Any]:
        self.warm(game, "solve", "--strategy", "full")
        db = db or self.new()
        run = negastore("solve", db, "--game", game, "--strategy", "full", *arguments)
        return run, db, negastore("status", db).json

    @cached_property
    def five_by_four(self) -> tuple[Measured, Any, Any]:
        return self.full(connect4(5, 4))

    @cached_property
    def four_by_six(self) -> tuple[Measured, Any, Any]:
        return self.full(connect4(4, 6))


def sqlite(bench: Bench) -> Iterator[Figure]:
    run, db, status = bench.five_by_four
    expect((run.json["value"], status["nodes"]), (0, 3_945_711))
    open_store(empty := bench.new(), connect4(5, 4)).close()
    work = f"Full 5x4 on SQLite, {status['bytes'] / status['nodes']:.0f} bytes a node"
    yield times(work, run.seconds, "`executemany` of its rows", peer("executemany", db, empty).json)


def postgresql(bench: Bench) -> Iterator[Figure]:
    server = postgres.Server(postgres.find_binaries(), durable=True)
    try:
        run, _, status = bench.full(connect4(5, 4), db=f"{server.url}?schema=solved")
        expect((run.json["value"], status["nodes"]), (0, 3_945_711))
        open_store(f"{server.url}?schema=copied", connect4(5, 4)).close()
        copied = peer("binary_copy", server.url, "solved", "copied").json
    finally:
        server.remove()
    work = f"Full 5x4 on PostgreSQL, {status['bytes'] / status['nodes']:.0f} bytes a node"
    yield times(work, run.seconds, "binary `COPY` of its rows", copied)


def small(bench: Bench) -> Iterator[Figure]:
    ours = median([bench.full(connect4(4, 4))[0] for _ in range(3)])
    theirs = peer("value_iteration")
    expect(theirs.json, 161_029)
    yield times("Full 4x4", ours.seconds, "OpenSpiel's `value_iteration`", theirs.seconds)


def openings(bench: Bench) -> Iterator[Figure]:
    game = "connect4:score=exact"
    bench.warm(game, "solve", "--position", "4455")
    totals = [0.0, 0.0]
    for position in OPENINGS:
        ours = negastore(
            "solve", bench.new(), "--game", game, "--position", position, "--workers", 2
        )
        theirs = peer("bitbully", position)
        expect(ours.json["value"], theirs.json)
        totals = [totals[0] + ours.seconds, totals[1] + theirs.seconds]
        yield times(f"Exact score of `{position}`", ours.seconds, "BitBully", theirs.seconds)
    yield times("All these openings", totals[0], "BitBully", totals[1])


def _playouts(bench: Bench, work: str, game: str, their_game: str, count: int) -> Figure:
    bench.warm(game, "uct", "--playouts", 50)
    ours = negastore("uct", bench.new(), "--game", game, "--playouts", count)
    theirs = peer("mcts", their_game, count)
    expect((ours.json["visits"], theirs.json), (count, count))
    return times(work, ours.seconds, "OpenSpiel's `MCTSBot`", theirs.seconds)


def uct(bench: Bench) -> Iterator[Figure]:
    yield _playouts(bench, "1,000,000 playouts on 7x6", "connect4", "connect_four", 10**6)


def go(bench: Bench) -> Iterator[Figure]:
    yield _playouts(bench, "200,000 playouts on Go 9x9", "go:komi=7.5", "go(board_size=9)", 200_000)
    game = "go:width=4,height=3"
    run, db, status = bench.full(game)
    expect((run.json["low"], run.json["high"]), (4, 12))
    open_store(empty := bench.new(), game).close()
    work = f"Full Go 4x3, {status['nodes']:,} nodes"
    yield times(work, run.seconds, "`executemany` of its rows", peer("executemany", db, empty).json)


def query(bench: Bench) -> Iterator[Figure]:
    game = connect4(4, 6)
    negastore("solve", few := bench.new(), "--game", game, "--strategy", "full",
              "--batch-size", 500, "--max-batches", 1)  # fmt: skip
    for db in (few, bench.four_by_six[1]):
        pairs = [(negastore("query", db, "--position", "23"), peer("imports")) for _ in range(9)]
        ours, theirs = (median(list(runs)).seconds for runs in zip(*pairs, strict=True))
        work = f"`query` among {negastore('status', db).json['nodes']:,} nodes"
        yield times(work, ours, "importing the dependencies", theirs)


def get_many(bench: Bench) -> Iterator[Figure]:
    found = peer("look_ups", bench.five_by_four[1], 100_000).json
    work = "`get_many` of 100,000 keys, with their moves"
    yield times(work, found["get_many"], "the same through `sqlite3`", found["moves"])
    yield times("The same call", found["get_many"], "`sqlite3`, without moves", found["nodes"])


def memory(bench: Bench) -> Iterator[Figure]:
    free, free_db, _ = bench.five_by_four
    idle = negastore("solve", bench.new(), "--game", connect4(5, 4), "--strategy", "full",
                     "--batch-size", 1, "--max-batches", 1)  # fmt: skip
    run, db, _ = bench.full(connect4(5, 4), "--memory", "64MB")
    digest = "SELECT count(*), sum(key % 1000003 * (2 + value)) FROM positions"
    expect(negastore("sql", db, digest).json, negastore("sql", free_db, digest).json)
    yield times("Full 5x4 with `--memory 64MB`", run.seconds, "no limit", free.seconds)

    def peak(work: str, measured: Measured) -> Figure:
        above = f"{measured.megabytes - idle.megabytes:.0f} MB above"
        return (
            work,
            f"{measured.megabytes:.0f} MB",
            "an idle solve",
            f"{idle.megabytes:.0f} MB",
            above,
        )

    yield peak("Its peak memory", run)
    limit = ("--memory", "64MB")
    yield peak("`verify` of it, in 64MB", negastore("verify", db, *limit))
    yield peak(
        "1,000,000 playouts on 7x6, in 64MB",
        negastore("uct", bench.new(), "--game", "connect4", "--playouts", 10**6, *limit),
    )
    run, db, _ = bench.full("go:width=4,height=3,symmetry=off", *limit)
    expect((run.json["low"], run.json["high"]), (4, 12))
    yield peak("Full Go 4x3, `symmetry=off`, in 64MB", run)
    yield peak("`verify` of that, in 64MB", negastore("verify", db, *limit))


def resume(bench: Bench) -> Iterator[Figure]:
    def first_batch(db: Path) -> float:
        arguments = ("--game", connect4(4, 6), "--strategy", "full", "--max-batches", 1)
        return negastore("solve", db, *arguments).seconds

    _, db, status = bench.full(connect4(4, 6), "--batch-size", 250_000, "--max-batches", 12)
    ours = sorted(first_batch(db) for _ in range(3))[1]
    theirs = sorted(first_batch(bench.new()) for _ in range(3))[1]
    yield times(
        f"First batch on resuming {status['nodes']:,} nodes", ours, "an empty store", theirs
    )


def growth(bench: Bench) -> Iterator[Figure]:
    each = []
    for (run, _, status), nodes in (
        (bench.four_by_six, 15_835_683),
        (bench.full(connect4(4, 5)), 1_706_255),
    ):
        expect(status["nodes"], nodes)
        each.append(1e6 * run.seconds / nodes)
    ratio = f"{each[0] / each[1]:.2f}x the time"
    yield "Full 4x6, a node", f"{each[0]:.1f} µs", "full 4x5", f"{each[1]:.1f} µs", ratio


def compiling(bench: Bench) -> Iterator[Figure]:
    for work, command, *arguments in (
        ("Connect Four", "solve", "--game", "connect4", "--position", "4455"),
        ("Go", "solve", "--game", "go:width=3,height=3"),
        ("UCT", "uct", "--game", "go", "--playouts", 2000),
    ):
        cache = str(bench.new())
        cold, warm = (
            negastore(command, bench.new(), *arguments, NUMBA_CACHE_DIR=cache) for _ in range(2)
        )
        extra = f"{cold.seconds - warm.seconds:.0f} s of compiling"
        yield (
            f"First run: {work}",
            f"{cold.seconds:.1f} s",
            "the second",
            f"{warm.seconds:.1f} s",
            extra,
        )


def empty_board(bench: Bench) -> Iterator[Figure]:
    """The empty 7x6 board, killed after its first batch and resumed."""
    bench.warm("connect4", "solve", "--position", "4455")
    open_store(db := bench.new(), "connect4").close()
    began = time.perf_counter()
    with (
        subprocess.Popen([*NEGASTORE, "solve", db]) as doomed,
        open_store(db, readonly=True) as store,
    ):
        while store.status().batches == 0:
            time.sleep(0.05)
        doomed.kill()
        expect(store.query().final, False)
    run = negastore("solve", db)
    seconds = time.perf_counter() - began
    expect((run.json["value"], run.json["best_move"]), (1, "4"))
    checked = negastore("verify", db, "--deep")
    work = f"Empty 7x6, killed once and resumed; {checked.json['nodes']:,} nodes stored"
    yield times(work, seconds, "`verify --deep` of it", checked.seconds)


def cluster(bench: Bench) -> Iterator[Figure]:
    """The processor time that the writer and Dask's scheduler spend on each probe."""
    from distributed import LocalCluster

    game, probes = "connect4:width=8,height=7", 1000
    bench.warm(game, "solve")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    for threads in (4, 64):
        with LocalCluster(n_workers=1, threads_per_worker=threads, **settings) as dask:
            spent = []
            for batches in (1, 3):  # the difference leaves out starting up
                began = time.process_time()
                run = negastore(
                    "solve", bench.new(), "--game", game, "--scheduler", dask.scheduler_address,
                    "--probe-nodes", 20_000, "--batch-size", probes, "--max-batches", batches,
                )  # fmt: skip
                spent.append((run.cpu_seconds, time.process_time() - began))
        writer, scheduler = ((b - a) * 1000 / (2 * probes) for a, b in zip(*spent, strict=True))
        work = f"The writer, for each probe on {threads} Dask threads"
        yield work, f"{writer:.1f} ms", "Dask's scheduler", f"{scheduler:.1f} ms", ""


ROWS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    row.__name__: row
    for row in (sqlite, postgresql, small, openings, uct, go, query, get_many, memory, resume,
                growth, compiling, empty_board, cluster)
}  # fmt: skip
