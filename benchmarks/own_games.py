"""Games as users write them, beside the script that they would use instead."""

import json
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.reference import Model

from .bench import Bench, Figure, expect
from .processes import measure, median

GAMES = Path(__file__).parent / "games"
DOBUTSU = Path(__file__).parents[1] / "examples" / "dobutsu.py"

# Each is a class, and its options in the order of its constructor.
LONG_JOBS = [
    ("breakthrough.py:Breakthrough", {"width": 3, "height": 6}),
    ("kalah.py:Kalah", {"pits": 4, "seeds": 4}),
    ("clobber.py:Clobber", {"rows": 2, "cols": 11}),
]
SHORT_JOBS = [
    ("hexgame.py:Hex", {"size": 4}),
    ("domineering.py:Domineering", {"rows": 6, "cols": 6}),
    ("domineering.py:Domineering", {"rows": 6, "cols": 7}),
    ("breakthrough.py:Breakthrough", {"width": 3, "height": 5}),
    ("kalah.py:Kalah", {"pits": 5, "seeds": 3}),
]
COMPILED_JOBS = [
    ("kalah.py:Kalah", {"pits": 3, "seeds": 10}),
    ("clobber.py:Clobber", {"rows": 2, "cols": 11}),
]
DOBUTSU_WINS = {306244913610104075: 12, 52915365526224: 14, 18072742049874139: 15}
"""Positions from seeded random play, and the plies in which they are won."""
DRAWS = [
    ("lgame.py:LGame", (-1, 1)),
    ("dobutsu.py:Dobutsu:drops=off", (-1, 1)),
    ("go:width=3,height=2", (-6, 6)),
    ("go:width=4,height=3", (4, 12)),
]


def spec(name: str, options: dict[str, int], folder: Path = GAMES) -> str:
    return f"{folder / name}:{','.join(f'{key}={value}' for key, value in options.items())}"


def _title(name: str, options: dict[str, int]) -> str:
    return f"{name.partition(':')[2]} {'x'.join(map(str, options.values()))}".strip()


def _by_hand(method: str, name: str, options: dict[str, int], value: int) -> float:
    run = measure([sys.executable, GAMES / "by_hand.py", method, GAMES / name, *options.values()])
    expect(value, run.json)
    return run.seconds


def decorated(bench: Bench, name: str) -> Path:
    """The folder of a copy of a game's file that has the decorator."""
    file, _, kind = name.partition(":")
    source = (GAMES / file).read_text()
    marked = re.sub(
        rf"^class {kind}\b", r"import negastore\n@negastore.compiled\n\g<0>", source, flags=re.M
    )
    (bench.folder / file).write_text(marked)
    return bench.folder


def _plain_dobutsu(bench: Bench) -> Path:
    """A copy of the example that lacks the decorator."""
    (path := bench.folder / DOBUTSU.name).write_text(
        DOBUTSU.read_text().replace("@negastore.compiled\n", "")
    )
    return path


def _start_up(bench: Bench) -> float:
    """A whole solve of a game that takes no search."""
    bench.negastore("solve", bench.new(), "--game", spec(*SHORT_JOBS[0]), "--max-time", 2)  # warms
    game = spec("hexgame.py:Hex", {"size": 1})
    return median([bench.negastore("solve", bench.new(), "--game", game) for _ in range(3)]).seconds


def _beside_script(
    bench: Bench, job: tuple, method: str, *flags: object, start_up: float = 0
) -> Figure:
    name, options = job
    ours = bench.negastore("solve", bench.new(), "--game", spec(name, options), *flags)
    theirs = partial(_by_hand, method, name, options, ours.json["value"])
    work = _title(name, options) + (f", less {start_up:.2f} s of start-up" if start_up else "")
    return Figure(work, ours.seconds - start_up, f"`by_hand.py {method}`", theirs)


def plain_long(bench: Bench) -> Iterator[Figure]:
    _start_up(bench)
    for job in LONG_JOBS:
        yield _beside_script(bench, job, "search")


def plain_short(bench: Bench) -> Iterator[Figure]:
    start_up = _start_up(bench)
    for job in SHORT_JOBS:
        yield _beside_script(bench, job, "search", "--proof-nodes", 0, start_up=start_up)


def plain_full(bench: Bench) -> Iterator[Figure]:
    start_up = _start_up(bench)
    bench.warm(str(GAMES / "quixo.py:Quixo"), "solve", "--strategy", "full")
    for job in (("quixo.py:Quixo", {}), ("lgame.py:LGame", {})):
        yield _beside_script(bench, job, "retrograde", "--strategy", "full", start_up=start_up)


def compiled_class(bench: Bench) -> Iterator[Figure]:
    for name, options in COMPILED_JOBS:
        game = spec(name, options, decorated(bench, name))
        bench.warm(game, "solve")
        ours = bench.inside("probed", bench.new(), game)
        theirs = partial(_by_hand, "search", name, options, ours.json["value"])
        work = f"{_title(name, options)}, compiled"
        yield Figure(work, ours.seconds, "`by_hand.py search`", theirs)
        each, theirs = 1e6 / ours.json["rate"], partial(_each_by_hand, bench, name, options)
        yield Figure(f"{work}, for each position", each, "the script", theirs, "µs")


def _each_by_hand(bench: Bench, name: str, options: dict[str, int]) -> float:
    return 1e6 / bench.inside("calls_a_second", GAMES, name, json.dumps(options)).json


def checks(bench: Bench) -> Iterator[Figure]:
    kalah, hexgame = ("kalah.py:Kalah", {"pits": 4, "seeds": 6}), ("hexgame.py:Hex", {"size": 5})
    for work, game, strategy in [
        ("Kalah 4x6", spec(*kalah), "proof"),
        ("Hex 5x5, which has symmetries", spec(*hexgame), "proof"),
        ("Kalah 4x6, compiled", spec(*kalah, decorated(bench, kalah[0])), "proof"),
        ("The tablebase of Dobutsu", f"{DOBUTSU}:Dobutsu", "tablebase"),
    ]:
        spent, seconds = bench.inside("checking", bench.new(), game, strategy).json
        yield Figure(f"Checking the rules: {work}", spent, "the whole run", seconds)


def _beside_start_up(bench: Bench, work: str, game: str, bounds: tuple, *flags: object) -> Figure:
    """The median of three runs."""
    bench.warm(game, "solve", "--probe-nodes", 100, *flags)
    bench.negastore("solve", bench.new(), "--game", game, *flags, "--max-time", 1)
    run = median([bench.negastore("solve", bench.new(), "--game", game, *flags) for _ in range(3)])
    expect((run.json["low"], run.json["high"], run.json["final"]), (*bounds, True))
    return Figure(work, run.seconds, "a solve that takes no search", partial(_start_up, bench))


def dobutsu_wins(bench: Bench) -> Iterator[Figure]:
    for position, plies in DOBUTSU_WINS.items():
        work = f"Compiled Dobutsu, won in {plies} plies"
        yield _beside_start_up(bench, work, f"{DOBUTSU}:Dobutsu", (1, 1), "--position", position)


def draws(bench: Bench) -> Iterator[Figure]:
    folders = {"lgame.py": GAMES, "dobutsu.py": _plain_dobutsu(bench).parent}
    for name, bounds in DRAWS:
        game = str(folders[name.partition(":")[0]] / name) if ".py" in name else name
        yield _beside_start_up(bench, f"`{name}`, at {list(bounds)}", game, bounds)


def narrow_proofs(bench: Bench) -> Iterator[Figure]:
    """Games in which proof numbers beat alpha-beta."""
    for options in ({"size": 5, "length": 3}, {"size": 6, "length": 3}):
        job = "in_a_row.py:InARow", options
        yield _beside_start_up(bench, _title(*job), spec(*job), (1, 1))


def _wide(size: int) -> Model:
    moves = {f"n{n}": [("end", False)] for n in range(1, size)}
    return Model({"n0": [(child, False) for child in moves]} | moves, {"end": -1})


def _deep(size: int) -> Model:
    size //= 20
    moves = {f"n{n}": [(f"n{n + 1}", False)] for n in range(size)}
    return Model(moves, {f"n{size}": -1})


def _transposed(size: int) -> Model:
    """Layers of 100 nodes, each of which leads to ten of the next. Every move is needed."""
    layers = size // 100
    moves = {
        f"n{100 * layer + n}": [
            (f"n{100 * (layer + 1) + (3 * n + 11 * k) % 100}", False) for k in range(10)
        ]
        for layer in range(layers)
        for n in range(100)
    }
    return Model(moves, {f"n{100 * layers + n}": 0 for n in range(100)})


def shapes(bench: Bench) -> Iterator[Figure]:
    """The run's own time for each stored node, at one size and at ten times that."""

    def cost(file: Path, *flags: object) -> float:
        run = bench.negastore("solve", db := bench.new(), "--game", file, *flags).json["run"]
        return 1e6 * run["seconds"] / bench.negastore("status", db).json["nodes"]

    for shape in (_wide, _deep, _transposed):
        small, large = (
            shape(size).write(bench.new().with_suffix(".json")) for size in (20_000, 200_000)
        )
        bench.warm(str(small), "solve", "--probe-nodes", 0)
        for flags in ([], ["--probe-nodes", 0], ["--strategy", "full"]):
            work = (
                f"A node of a {shape.__name__[1:]} graph, `{' '.join(map(str, ['solve', *flags]))}`"
            )
            yield Figure(
                work, cost(large, *flags), "a tenth of the size", cost(small, *flags), "µs"
            )
