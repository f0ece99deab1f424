"""Long proofs: beside C++, on two workers, killed, in little memory, and foretold."""

import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .bench import Bench, Figure, expect
from .own_games import DOBUTSU, GAMES, decorated, spec
from .processes import Measured, measure

OTHELLO = "reversi.py:Reversi", {"width": 6, "height": 6}
DOMINEERING = "domineering_bits.py:Domineering"
KILLS = 10
FORETOLD = [
    OTHELLO,
    (DOMINEERING, {"rows": 8, "columns": 7}),
    ("kalah.py:Kalah", {"pits": 5, "seeds": 4}),
    ("clobber.py:Clobber", {"rows": 5, "cols": 5}),
    ("breakthrough.py:Breakthrough", {"width": 3, "height": 7}),
]
DOBUTSU_WINS = {
    88098825898509: 15, 58415850314416: 16, 344169151204059: 17, 90358980919953933: 18,
    445452533959179: 18, 621361509501451: 20,
}  # fmt: skip
"""Positions from seeded random play, and the plies in which the tablebase has them won."""
PATIENCE = 60


def _game(bench: Bench, name: str, options: dict[str, int]) -> str:
    bench.warm(game := spec(name, options, decorated(bench, name)), "solve")
    return game


def _title(name: str, options: dict[str, int]) -> str:
    return f"{name.partition(':')[2]} {'x'.join(map(str, options.values()))}"


def _solve(bench: Bench, game: str, *flags: object) -> Measured:
    return bench.negastore("solve", bench.new(), "--game", game, *flags)


def _in_cpp(bench: Bench, name: str, value: int, *arguments: object) -> float:
    program = bench.folder / name
    subprocess.run(
        ["g++", "-O3", "-march=native", GAMES / f"{name}.cpp", "-o", program], check=True
    )
    run = measure([program, *arguments])
    expect(run.json, value)
    return run.seconds


def othello(bench: Bench) -> Iterator[Figure]:
    game = _game(bench, *OTHELLO)
    two, one = (_solve(bench, game, "--workers", count) for count in (2, 1))
    expect((two.json["value"], one.json["value"]), (-4, -4))
    theirs = partial(_in_cpp, bench, "reversi", -4, 6, 6)
    yield Figure("Othello 6x6, two workers", two.seconds, "`reversi.cpp`, one thread", theirs)
    yield Figure("The same", two.seconds, "one worker", one.seconds)


def domineering(bench: Bench) -> Iterator[Figure]:
    for rows, columns, value in (7, 7, 1), (6, 8, -1):
        game = _game(bench, DOMINEERING, {"rows": rows, "columns": columns})
        near_the_end = f"({1 | 1 << columns + 1}, 0)"
        start_up = _solve(bench, game, "--position", near_the_end).seconds
        one, two = (_solve(bench, game, "--workers", count) for count in (1, 2))
        expect((one.json["value"], two.json["value"]), (value, value))
        theirs = partial(_in_cpp, bench, "domineering", value, rows, columns, 1)
        work = f"Domineering {rows}x{columns}, one worker, less {start_up:.1f} s of start-up"
        yield Figure(work, one.seconds - start_up, "`domineering.cpp`", theirs)
        yield Figure("On two", two.seconds - start_up, "one", one.seconds - start_up)


def _killed(bench: Bench, db: Path, game: str, seconds: float) -> None:
    command = [*bench.command, "solve", db, "--game", game]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as doomed:
        time.sleep(seconds)
        expect(doomed.poll(), None)
        doomed.kill()


def kills(bench: Bench) -> Iterator[Figure]:
    game = _game(bench, *OTHELLO)
    whole = bench.inside("keeping", bench.new(), game)
    value, keeping = whole.json
    expect(value, -4)
    yield Figure(
        f"{_title(*OTHELLO)}: keeping its results", keeping, "the solve", whole.cpu_seconds
    )
    began, db = time.perf_counter(), bench.new()
    for _ in range(KILLS):
        _killed(bench, db, game, whole.seconds / (KILLS + 2))
    expect(bench.negastore("solve", db, "--game", game).json["value"], value)
    yield Figure(f"Killed {KILLS} times", time.perf_counter() - began, "unbroken", whole.seconds)
    memory = int(whole.megabytes / 10)
    cramped = _solve(bench, game, "--memory", f"{memory}MiB")
    expect(cramped.json["value"], value)
    yield Figure(f"In {memory} MiB", cramped.seconds, "ten times that", whole.seconds)


def estimates(bench: Bench) -> Iterator[Figure]:
    for job in FORETOLD:
        total, *guesses = bench.inside("foretold", bench.new(), _game(bench, *job)).json
        for when, guess in zip(("a quarter of the way", "halfway"), guesses, strict=True):
            work = f"{_title(*job)}: the total time as estimated {when}"
            yield Figure(work, guess or float("nan"), "the real one", total)


def long_wins(bench: Bench) -> Iterator[Figure]:
    """A run that is stopped counts for its limit."""
    bench.warm(game := f"{DOBUTSU}:Dobutsu", "solve", "--probe-nodes", 100)
    for position, plies in DOBUTSU_WINS.items():
        run = _solve(bench, game, "--position", position, "--max-time", PATIENCE)
        expect(run.json["value"] in (1, None), True)
        yield Figure(f"Dobutsu, won in {plies} plies", run.seconds, "the limit", lambda: PATIENCE)
