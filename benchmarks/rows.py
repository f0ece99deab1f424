"""The measurements."""

import math
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from tests import postgres

from . import (
    certificates,
    chess_rows,
    compiler,
    learning,
    life_and_death,
    long_proofs,
    own_games,
    tablebases,
)
from .bench import Bench, Figure, Row, connect4, expect
from .processes import Measured, median, peer

OPENINGS = {"44": 1, "453": 2, "4453": -2, "3344": 18, "43443": 4, "444444": 1, "415263": 18}
"""With their scores, which BitBully must give too."""


def _seconds(wanted: object, name: str, *arguments: object) -> float:
    """The time of a peer that must give an answer."""
    run = peer(name, *arguments)
    expect(run.json, wanted)
    return run.seconds


def _inserted(bench: Bench, work: str, run: Measured, db: Path, game: str) -> Figure:
    def theirs() -> float:
        return peer("executemany", db, bench.empty(game)).json

    return Figure(work, run.seconds, "`executemany` of its rows", theirs)


def sqlite(bench: Bench) -> Iterator[Figure]:
    run, db, status = bench.five_by_four
    expect((run.json["value"], status["nodes"]), (0, 3_945_711))
    work = f"Full 5x4 on SQLite, {status['bytes'] / status['nodes']:.0f} bytes a node"
    yield _inserted(bench, work, run, db, connect4(5, 4))


def postgresql(bench: Bench) -> Iterator[Figure]:
    server = postgres.Server(postgres.find_binaries(), durable=True)

    def copied() -> float:
        server.start()
        bench.empty(connect4(5, 4), f"{server.url}?schema=copied")
        return peer("binary_copy", server.url, "solved", "copied").json

    try:
        run, _, status = bench.full(connect4(5, 4), db=f"{server.url}?schema=solved")
        expect((run.json["value"], status["nodes"]), (0, 3_945_711))
        server.stop()  # or its vacuuming would slow whatever is measured next
        work = f"Full 5x4 on PostgreSQL, {status['bytes'] / status['nodes']:.0f} bytes a node"
        yield Figure(work, run.seconds, "binary `COPY` of its rows", copied)
    finally:
        server.remove()


def small(bench: Bench) -> Iterator[Figure]:
    ours = median([bench.full(connect4(4, 4))[0] for _ in range(3)])
    theirs = partial(_seconds, 161_029, "value_iteration")
    yield Figure("Full 4x4", ours.seconds, "OpenSpiel's `value_iteration`", theirs)


def openings(bench: Bench) -> Iterator[Figure]:
    game = "connect4:score=exact"
    bench.warm(game, "solve", "--position", "4455")
    ours, theirs = [], []

    def bitbully(position: str, score: int) -> float:
        theirs.append(_seconds(score, "bitbully", position))
        return theirs[-1]

    for position, score in OPENINGS.items():
        run = bench.negastore(
            "solve", bench.new(), "--game", game, "--position", position, "--workers", 2
        )
        expect(run.json["value"], score)
        ours.append(run.seconds)
        work = f"Exact score of `{position}`"
        yield Figure(work, run.seconds, "BitBully", partial(bitbully, position, score))
    yield Figure("All these openings", sum(ours), "BitBully", lambda: sum(theirs))


def _playouts(bench: Bench, work: str, game: str, their_game: str, count: int) -> Figure:
    bench.warm(game, "uct", "--playouts", 50)
    ours = bench.negastore("uct", bench.new(), "--game", game, "--playouts", count)
    expect(ours.json["visits"], count)
    theirs = partial(_seconds, count, "mcts", their_game, count)
    return Figure(work, ours.seconds, "OpenSpiel's `MCTSBot`", theirs)


def uct(bench: Bench) -> Iterator[Figure]:
    yield _playouts(bench, "1,000,000 playouts on 7x6", "connect4", "connect_four", 10**6)


def go(bench: Bench) -> Iterator[Figure]:
    yield _playouts(bench, "200,000 playouts on Go 9x9", "go:komi=7.5", "go(board_size=9)", 200_000)
    game = "go:width=4,height=3"
    run, db, status = bench.full(game)
    expect((run.json["low"], run.json["high"]), (4, 12))
    yield _inserted(bench, f"Full Go 4x3, {status['nodes']:,} nodes", run, db, game)


def query(bench: Bench) -> Iterator[Figure]:
    def imports() -> float:
        return median([peer("imports") for _ in range(9)]).seconds

    bench.negastore("solve", few := bench.new(), "--game", connect4(4, 6), "--strategy", "full",
                    "--batch-size", 500, "--max-batches", 1)  # fmt: skip
    for db in (few, bench.four_by_six[1]):
        ours = median([bench.negastore("query", db, "--position", "23") for _ in range(9)])
        work = f"`query` among {bench.negastore('status', db).json['nodes']:,} nodes"
        yield Figure(work, ours.seconds, "importing the dependencies", imports)


def get_many(bench: Bench) -> Iterator[Figure]:
    asked = bench.five_by_four[1], 100_000
    ours = bench.inside("get_many", *asked).json

    def plain(what: str) -> float:
        return peer("look_ups", *asked, what).json

    work = "`get_many` of 100,000 keys, with their moves"
    yield Figure(work, ours, "the same through `sqlite3`", partial(plain, "moves"))
    yield Figure("The same call", ours, "`sqlite3`, without moves", partial(plain, "nodes"))


def memory(bench: Bench) -> Iterator[Figure]:
    negastore = bench.negastore
    free, free_db, _ = bench.five_by_four
    idle = negastore("solve", bench.new(), "--game", connect4(5, 4), "--strategy", "full",
                     "--batch-size", 1, "--max-batches", 1)  # fmt: skip
    run, db, _ = bench.full(connect4(5, 4), "--memory", "64MiB")
    digest = "SELECT count(*), sum(key % 1000003 * (2 + value)) FROM positions"
    expect(negastore("sql", db, digest).json, negastore("sql", free_db, digest).json)
    yield Figure("Full 5x4 with `--memory 64MiB`", run.seconds, "no limit", free.seconds)

    def peak(work: str, measured: Measured) -> Figure:
        return Figure(work, measured.megabytes, "an idle solve", idle.megabytes, "MiB")

    yield peak("Its peak memory", run)
    limit = ("--memory", "64MiB")
    yield peak("`verify` of it, in 64MiB", negastore("verify", db, *limit))
    yield peak(
        "1,000,000 playouts on 7x6, in 64MiB",
        negastore("uct", bench.new(), "--game", "connect4", "--playouts", 10**6, *limit),
    )
    run, db, _ = bench.full("go:width=4,height=3,symmetry=off", *limit)
    expect((run.json["low"], run.json["high"]), (4, 12))
    yield peak("Full Go 4x3, `symmetry=off`, in 64MiB", run)
    yield peak("`verify` of that, in 64MiB", negastore("verify", db, *limit))


def resume(bench: Bench) -> Iterator[Figure]:
    def first_batch(db: Path) -> float:
        arguments = ("--game", connect4(4, 6), "--strategy", "full", "--max-batches", 1)
        return bench.negastore("solve", db, *arguments).seconds

    _, db, status = bench.full(connect4(4, 6), "--batch-size", 250_000, "--max-batches", 12)
    ours = sorted(first_batch(db) for _ in range(3))[1]
    theirs = sorted(first_batch(bench.new()) for _ in range(3))[1]
    yield Figure(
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
    yield Figure("Full 4x6, a node", each[0], "full 4x5", each[1], "µs")


def compiling(bench: Bench) -> Iterator[Figure]:
    for work, command, *arguments in (
        ("Connect Four", "solve", "--game", "connect4", "--position", "4455"),
        ("Go", "solve", "--game", "go:width=3,height=3"),
        ("UCT", "uct", "--game", "go", "--playouts", 2000),
    ):
        cache = str(bench.new())
        cold, warm = (
            bench.negastore(command, bench.new(), *arguments, NUMBA_CACHE_DIR=cache)
            for _ in range(2)
        )
        yield Figure(f"First run: {work}", cold.seconds, "the second", warm.seconds)


def empty_board(bench: Bench) -> Iterator[Figure]:
    """The empty 7x6 board, killed after its first batch and resumed."""
    bench.warm("connect4", "solve", "--position", "4455")
    db = bench.empty("connect4")
    began = time.perf_counter()
    with (
        subprocess.Popen([*bench.command, "solve", db]) as doomed,
        closing(sqlite3.connect(db)) as sql,
    ):
        while doomed.poll() is None and not sql.execute("SELECT 1 FROM batches").fetchall():
            time.sleep(0.05)
        doomed.kill()
        expect(sql.execute("SELECT final FROM roots").fetchall(), [(0,)])
    run = bench.negastore("solve", db)
    seconds = time.perf_counter() - began
    expect((run.json["value"], run.json["best_move"]), (1, "4"))
    checked = bench.negastore("verify", db, "--deep")
    work = f"Empty 7x6, killed once and resumed; {checked.json['nodes']:,} nodes stored"
    yield Figure(work, seconds, "`verify --deep` of it", checked.seconds)


def replies(bench: Bench) -> Iterator[Figure]:
    """The store plays first on 7x6, after its solve, and has no time to think in advance."""
    bench.warm("connect4", "solve", "--position", "4455")
    expect(bench.negastore("solve", db := bench.new(), "--game", "connect4").json["value"], 1)
    seconds = bench.inside("replies", db, 10).json
    slow = sorted(seconds)[math.ceil(0.9 * len(seconds)) - 1]
    yield Figure(f"Nine in ten of {len(seconds)} replies on 7x6", slow, "the slowest", max(seconds))


def cluster(bench: Bench) -> Iterator[Figure]:
    """The processor time that the writer and Dask's scheduler spend on each probe."""
    game = "connect4:width=8,height=7"
    bench.warm(game, "solve")
    for threads in (4, 64):
        writer, scheduler = bench.inside("on_dask", bench.new(), game, threads).json
        work = f"The writer, for each probe on {threads} Dask threads"
        yield Figure(work, writer, "Dask's scheduler", scheduler, "ms")


def _by_name(*rows: Row) -> dict[str, Row]:
    return {row.__name__: row for row in rows}


ROWS = _by_name(sqlite, postgresql, small, openings, uct, go, query, get_many, memory, resume,
                growth, compiling, empty_board, cluster, own_games.plain_long,
                own_games.plain_short, own_games.plain_full, own_games.compiled_class,
                compiler.compiled_solves, long_proofs.long_wins,
                own_games.dobutsu_wins, own_games.draws, own_games.narrow_proofs, own_games.shapes,
                tablebases.tablebase, tablebases.dobutsu,
                learning.puct, learning.puct_match,
                learning.merge, chess_rows.mates, chess_rows.endgames, life_and_death.books,
                life_and_death.enclosed)  # fmt: skip
"""With `--release`, each of these runs on both benches."""

INNER_ROWS = _by_name(own_games.checks, compiler.compiled_proofs, compiler.compiled_tablebases,
                      compiler.compiling_classes, compiler.compiled_tree, replies,
                      long_proofs.othello, long_proofs.domineering, long_proofs.kills,
                      long_proofs.estimates, chess_rows.trades,
                      certificates.certificates, certificates.certifying,
                      tablebases.tiers, tablebases.large_tiers, tablebases.cramped_dobutsu,
                      tablebases.entries, tablebases.gobblers, tablebases.five_men)  # fmt: skip
"""These time parts of the checkout's own code, which a release may not have."""
