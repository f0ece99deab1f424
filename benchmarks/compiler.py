"""Classes under the decorator, beside the same classes without it. Times are CPU times."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial

from .bench import Bench, Figure, expect
from .own_games import DOBUTSU, GAMES, decorated, spec
from .processes import measure

PROOFS = [
    ("breakthrough.py:Breakthrough", {"width": 3, "height": 6}),
    ("domineering.py:Domineering", {"rows": 6, "cols": 7}),
    ("hexgame.py:Hex", {"size": 4}),
]
TABLEBASES = [
    ("quixo_natural.py:Quixo", {"n": 4}),
    ("quixo.py:Quixo", {"n": 4}),
    ("lgame.py:LGame", {}),
]
SECONDS = 6
TREE = 7, 7, 5
"""Rows, columns and plies."""


def _work(name: str, options: dict[str, int]) -> str:
    return f"`{name.partition(':')[0]}` {'x'.join(map(str, options.values()))}".strip()


def _beside_plain(bench: Bench, strategy: str, jobs: list) -> Iterator[Figure]:
    for name, options in jobs:
        games = spec(name, options, decorated(bench, name)), spec(name, options)
        ours, plain = (bench.inside("each_position", one, strategy, SECONDS).json for one in games)
        yield Figure(f"{_work(name, options)}, for each position", ours, "plain", plain, "µs")


def compiled_proofs(bench: Bench) -> Iterator[Figure]:
    return _beside_plain(bench, "proof", PROOFS)


def compiled_tablebases(bench: Bench) -> Iterator[Figure]:
    return _beside_plain(bench, "tablebase", TABLEBASES)


def _tictactoe(bench: Bench) -> float:
    bench.warm("tictactoe", "solve")
    return bench.negastore("solve", bench.new(), "--game", "tictactoe").cpu_seconds


def compiled_solves(bench: Bench) -> Iterator[Figure]:
    """Classes that every release compiles."""
    kalah = GAMES.parents[1] / "examples" / "kalah.py"
    clobber = "clobber.py:Clobber"
    for work, game, strategy, value in [
        ("Dobutsu without drops", f"{DOBUTSU}:Dobutsu:drops=off", "tablebase", 0),
        (
            "Clobber 2x11",
            spec(clobber, {"rows": 2, "cols": 11}, decorated(bench, clobber)),
            "proof",
            1,
        ),
        ("`examples/kalah.py`, 4x4", f"{kalah}:Kalah:pits=4,seeds=4", "proof", 2),
    ]:
        found, seconds = bench.inside("second_solve", game, strategy).json
        expect(found, value)
        yield Figure(work, seconds, "solving tictactoe", partial(_tictactoe, bench))


def compiling_classes(bench: Bench) -> Iterator[Figure]:
    start = _tictactoe(bench)
    for name, options in PROOFS + TABLEBASES:
        game, cache = (
            spec(name, options, decorated(bench, name)),
            tempfile.mkdtemp(dir=bench.folder),
        )
        for when in ("the first time", "again"):
            seconds = bench.inside("compile_class", game, cache).json
            yield Figure(f"{_work(name, options)}, {when}", seconds, "solving tictactoe", start)


def compiled_tree(bench: Bench) -> Iterator[Figure]:
    name, peer = "domineering_bits.py:Domineering", bench.folder / "domineering"
    source = GAMES / "domineering_bits.cpp"
    subprocess.run(["g++", "-O3", "-march=native", source, "-o", peer], check=True)
    game = spec(name, {"rows": TREE[0], "columns": TREE[1]}, decorated(bench, name))
    (count, ours), (wanted, theirs) = (
        bench.inside("tree", game, TREE[2]).json,
        measure([peer, *TREE]).json,
    )
    expect(count, wanted)
    yield Figure(
        "Domineering 7x7 on bits, for each position",
        1e9 * ours / count,
        "C++",
        1e9 * theirs / count,
        "ns",
    )
