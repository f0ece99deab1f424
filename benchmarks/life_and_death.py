"""Life and death: published problems beside their books, and large ones."""

import csv
import string
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.games.life_and_death.diagrams import LETTERS, sgf
from tests.shared import DATA

from .bench import Bench, Figure
from .processes import measure

SECONDS = 10
RACES = 26, 36, 150
FLAWED = 67, 71, 73, 90, 130, 132, 143, 164, 167, 173, 198
"""Rows of `tsumego.tsv`, from 1, that are left out of the rates, as model-labelled.

Races are refused until they are marked by hand. For the others, the source also lists a move that

- gives only a ko, where its other answer needs none: 67, 73, 130, 143, 164, 167;
- gives only a seki, where others live: 71, 90, 132;
- dies: 173 (K18, to H18) and 198 (C18, to B19).

Three sound rows differ from the book:

- 11: it gives E18 and D18. With room to crawl along the side, only E18 lives outright.
- 192: nothing works. Its F19 dies to G17, also with the frame wider at any one opening, though GNU
  Go thinks that it lives.
- 197: nothing works, with an assumption that names the openings. Its D14 and D16 fight for the wall
  in the centre, where the trials run out of budget. GNU Go answers them with E13 and D14.
"""

ENCLOSED = (
    (22, "B", ".x..... .....ox ....o.x .o.ooxx x.xxxxx"),
    (22, "B", ".........o.... ....x..o....ox ......o..ooxxx ....x.x.xxx..."),
    (22, "B", "........x xx.....ox ....oooox ...oxxxxx oo.ox.... .xxx....."),
    (22, "W", ".o....x .....xx ..o.oox ..x..x. .xx...."),
    (26, "B", "......... .......ox ...ooo.ox ....xxxxx .oxox.... .xxxx...."),
    (26, "W", "...o.. ....o. x...ox ...... ox.o.x xxxxx."),
    (26, "W", "........x .......ox ...o.oo.x ...xxxxxx ...xx.... ooox..... xxx......"),
    (26, "B", "......o. x....oo. .o..oxxx ....o.x. .oooox.. xxxxx..."),
    (30, "W", ".......o. .......ox ...ooo.ox ...xxxxxx ....x.... ooox..... x.xx....."),
    (30, "B", "....... .....ox ....ox. ....ox. ..o.ox. xx..x.."),
)
"""Empty points, mover and diagram: the first walled boards of `random_problems` with that many
points, less one that 20,000 positions settled."""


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


def enclosed(bench: Bench) -> Iterator[Figure]:
    """The group's fate and a best move. The other first moves may take longer."""
    for number, (empty, to_play, diagram) in enumerate(ENCLOSED):
        (file := bench.folder / f"enclosed{number}.sgf").write_text(sgf(diagram, to_play))
        if not number:
            bench.warm(str(file), "solve")
        limits = "--max-time", "60s", "--proof-nodes", 0
        run = bench.negastore("solve", bench.new(), "--game", file, *limits)
        found = f"[{run.json['low']}, {run.json['high']}]" + ", final" * run.json["final"]
        yield Figure(f"{empty} empty points: {found}", run.seconds, "a minute", 60)
