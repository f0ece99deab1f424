"""Life and death: published problems beside their books and the first release, and large ones."""

import csv
import string
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.games.life_and_death.diagrams import LETTERS, sgf
from tests.shared import DATA

from .bench import Bench, Figure
from .processes import measure

SECONDS, SLOW_SECONDS, PATIENCE = 10, 5, 20
RACES = 26, 36, 150
FLAWED = 67, 71, 73, 90, 130, 143, 164, 167, 173, 198
"""The rows of `tsumego.tsv`, from 1, that `docs/go.md` lists. They are left out of the rates."""

ENCLOSED = {
    22: "........x .x.o...ox .x.o....x .o.ooo.ox xxxxxxxxx",
    26: "......x ....o.x .....ox ...ox.x ...xoxx ..o.oox xxxxxxx",
    30: ".......x .o.....x ....o.ox ...xxxox ....o..x ...oooox xxxxxxxx",
}
"""By empty points: of some hundreds of random boards, the one that looked most evenly balanced."""


def _books(bench: Bench) -> dict[int, tuple[Path, set[str]]]:
    """Each problem's file and answers."""
    if not (table := DATA / "tsumego.tsv").is_file():
        print(f"Skipped, since there is no {table}: set NEGASTORE_TEST_DATA.", file=sys.stderr)
        return {}
    found, place = {}, string.ascii_lowercase.index
    with table.open() as lines:
        for number, row in enumerate(csv.DictReader(lines, delimiter="\t"), 1):
            black, white = ("][".join(row[colour].split()) for colour in ("black", "white"))
            file = bench.folder / f"{number}.sgf"
            file.write_text(f"(;SZ[{row['size']}]PL[{row['mover']}]AB[{black}]AW[{white}])")
            points = row["answers"].split()
            found[number] = (
                file,
                {f"{LETTERS[place(x)]}{int(row['size']) - place(y)}" for x, y in points},
            )
    return found


def _solve(bench: Bench, seconds: float, files: list[Path]) -> list[dict]:
    return measure([bench.python, "-m", "benchmarks.tsumego_runs", seconds, *files]).json


def _verdict(run: dict, answers: set[str]) -> str:
    if run["stopped"] != "done":
        return "refused" if run["stopped"] == "refused" else "unfinished"
    moves = set(run["moves"])
    return "exact" if moves == answers else "extra" if moves > answers else "different"


def books(bench: Bench) -> Iterator[Figure]:
    problems = _books(bench)
    runs = _solve(bench, SECONDS, [file for file, _ in problems.values()])
    verdicts = {n: _verdict(run, problems[n][1]) for n, run in zip(problems, runs, strict=True)}
    for kind in sorted(set(verdicts.values()) - {"exact"}):
        print(f"{kind}:", *(n for n in verdicts if verdicts[n] == kind), file=sys.stderr)
    if not problems:
        return
    times = sorted(run["seconds"] for run in runs)
    print(f"median: {times[len(times) // 2]:.2f} s", file=sys.stderr)
    sound = [verdict for n, verdict in verdicts.items() if n not in (*RACES, *FLAWED)]
    for which, found in (("sound problems", sound), ("problems", list(verdicts.values()))):
        exact, beside = found.count("exact"), f"all {which}"
        yield Figure("Exactly the book's first moves", exact, beside, len(found), "")
        yield Figure("Those, or more", exact + found.count("extra"), beside, len(found), "")


def slow_problems(bench: Bench) -> Iterator[Figure]:
    """The release is stopped after `PATIENCE`, so its time is a lower bound."""
    assert bench.release is not None
    files = [file for file, _ in _books(bench).values()]
    theirs = dict(zip(files, _solve(bench.release, PATIENCE, files), strict=True))
    if slow := [file for file in files if theirs[file]["seconds"] > SLOW_SECONDS]:
        ours = dict(zip(slow, _solve(bench, PATIENCE, slow), strict=True))
        for which, stopped in (("finishes", "done"), (f"does not finish in {PATIENCE} s", "limit")):
            if kept := [file for file in slow if theirs[file]["stopped"] == stopped]:
                now, then = (sum(runs[f]["seconds"] for f in kept) for runs in (ours, theirs))
                yield Figure(f"{len(kept)} slow problems that the release {which}", now, "it", then)


def enclosed(bench: Bench) -> Iterator[Figure]:
    """The group's fate and a best move. The other first moves may take longer."""
    for empty, diagram in ENCLOSED.items():
        (file := bench.folder / f"enclosed{empty}.sgf").write_text(sgf(diagram, "W"))
        [run] = _solve(bench, 60, [file])
        work = f"{empty} empty points: {run.get('status') or 'not solved'}"
        yield Figure(work, run.get("start") or run["seconds"], "a minute", 60)
