"""The checker alone, against the naive reference and against files that were made to fool it."""

import ast
import enum
import gzip
import io
import json
import subprocess
import sys
import tracemalloc
import zlib
from dataclasses import make_dataclass
from itertools import product

import numpy as np
import pytest

import negastore
from examples.plain_graph import Graph
from negastore.proof.certificate import checker
from negastore.proof.certificate.checker import Fault, build, check, encode
from negastore.proof.certificate.file import MAX_HEADER, as_data
from negastore.rules.plain.packing import Packer
from tests.proof import games
from tests.proof.forging import can_be_proved, fault, forged
from tests.proof.games import ODDS, Bounded, Level, OddNim


def graph(moves, values, **others):
    return {n: as_data(v) for n, v in dict(root="a", moves=moves, values=values, **others).items()}


@pytest.mark.parametrize("trusts", [[], ["symmetries"], ["symmetries", "bounds"]])
def test_some_moves_pass_just_if_the_claim_is_true(trusts, every):
    """So no change to a certificate's moves, value or root can prove what is false."""
    endless = 0
    for seed in every(23, range(300)):
        images = ["all", "next", "some", "normal"][seed // 4 % 4] if trusts else "none"
        options = {"seed": seed, "loops": seed % 7 > 0, "size": 3 + seed % 3, "images": images}
        game = Bounded(**options)
        for node, (low, high) in game.model.bounds().items():
            fields = {"options": options, "trusts": trusts, "root": [node, 1]}
            proved = [v for v in range(-4, 5) if can_be_proved(Bounded, value=v, **fields)]
            assert proved == [game.truth[node]], (seed, node)
            endless += low < high
    assert endless > 2


def test_a_win_that_goes_round_a_loop_fails():
    moves = {"a": ["b", "c"], "b": ["a"], "c": ["d"], "d": ["lost"]}
    fields = {"options": graph(moves, {"lost": -1}, max_value=1), "value": 1}
    assert check(forged([1], **fields), Graph)["positions"] == 3
    assert "goes round a loop at 'a'" in fault(forged([0], **fields), Graph)


def test_a_position_is_remembered_with_whose_turn_it_is():
    """The mover wins at c, which each player can be the one to reach."""
    moves = {"a": ["b", "c"], "b": ["c"], "c": ["lost"]}
    options = graph(moves, {"lost": -1}, max_value=1)
    assert [can_be_proved(Graph, options=options, value=v) for v in (-1, 0, 1)] == [0, 0, 1]


class OneOrTrue:
    max_value = 1

    def start(self):
        return "start"

    def moves(self, position):
        return [(1,), (True,), (1.0,)] if position == "start" else [type(position[0]).__name__]

    def play(self, position, move):
        return move

    def value(self, position):
        return {"int": -1, "bool": -1, "float": 1}.get(position)


def test_positions_that_are_equal_in_python_are_told_apart():
    assert [can_be_proved(OneOrTrue, value=v) for v in (-1, 0, 1)] == [0, 0, 1]


class Piece(int, enum.Enum):
    """Its members are equal to each other, as ints."""

    def __new__(cls, letter):
        piece = int.__new__(cls, 3)
        piece._value_ = letter
        return piece

    KNIGHT, BISHOP = "NB"


def test_members_of_an_enum_that_are_equal_are_told_apart():
    assert Piece.KNIGHT == Piece.BISHOP
    assert len({encode((piece,)) for piece in [*Piece, *Piece]}) == 2
    assert encode((Piece.KNIGHT,)) != encode((Piece.BISHOP,))


def test_codes_are_the_stores_packings_and_data_gives_the_same_position():
    game = OddNim()
    arrays = np.eye(2, dtype=bool), np.array([-300, 7]), np.array([2**63], np.uint64)
    packer, positions = Packer(game, game.start()), [game.start(), *ODDS, *arrays, (0, False, -0.0)]
    positions += [game.play(game.start(), "23"), frozenset({(1, 2), "a", 300}), (np.int8(3),) * 200]
    rows = (1, 0), (True, False), (1.0, 0), (1, False), (), ((1, 0),), (Level.ONE, Level.ZERO)
    positions += [*rows, *product(rows, repeat=2), *(frozenset({row}) for row in rows)]
    for position in positions:
        again = build(json.loads(json.dumps(as_data(position))), vars(games))
        assert encode(position) == encode(again) == packer.part(position)
    others = type("Number", (int,), {})(1), make_dataclass("Mutable", ["cells"])(1)
    for other in ([1], {1}, *others, np.zeros(1), np.array(["a"], object)):
        with pytest.raises(Fault, match="cannot be in a position"):
            encode((other,))


@pytest.mark.parametrize(
    ("moves", "values", "value", "problem"),
    [
        ({"a": []}, {}, -1, "neither a move nor a value"),
        ({"a": ["b"]}, {"b": False}, 0, "the value False is not allowed"),
        ({"a": ["b"]}, {"b": 0.5}, 0, "the value 0.5 is not allowed"),
        ({"a": ["b"]}, {"b": -1}, 2, "beyond max_value"),
    ],
)
def test_rules_that_break_their_contract_prove_nothing(moves, values, value, problem):
    assert problem in fault(forged(options=graph(moves, values, max_value=1), value=value), Graph)


def test_a_max_value_that_is_too_low_proves_nothing():
    """It would spare the second strategy, which is the one that fails."""
    options = graph({"a": ["b", "c"]}, {"b": -1, "c": -3}, max_value=1)
    with pytest.raises(ValueError, match="beyond max_value"):
        check(forged(options=options, value=1), Graph)
    low = type("Low", (OneOrTrue,), {"value": lambda self, position: 2})
    assert "the value 2 is not allowed" in fault(forged(value=1), low)


class OneArray:
    """The first move loses and the second wins, but `play` writes both in the same place."""

    max_value = 1

    def __init__(self):
        self.cells = np.zeros(1, int)

    def start(self):
        return np.zeros(1, int)

    def moves(self, cells):
        return [cells[0] + 2] if cells[0] else [1, 2]

    def play(self, cells, move):
        self.cells[0] = move
        return self.cells

    def value(self, cells):
        return {3: -1, 4: 1}.get(cells[0])


def test_a_class_that_changes_a_position_proves_nothing():
    with pytest.raises(ValueError, match="read-only"):
        check(forged([0], value=1), OneArray)


WON = {"options": graph({"a": ["b"], "b": ["c"], "c": ["d"]}, {"d": -1}, max_value=1), "value": 1}


@pytest.mark.parametrize(
    ("moves", "changes", "problem"),
    [
        ([], {}, "the moves end"),
        ([1], {}, "none of its position's"),
        ([128] * 9, {}, "too long"),
        ([0, 0], {}, "moves left"),
        ([0], {"certificate": 2}, "format"),
        ([0], {"value": True}, "no proper value"),
        ([0], {"options": None}, "no proper options"),
        ([0], {"trusts": ["value"]}, "does not know"),
        ([0], {"positions": 2}, "more positions than"),
        ([0], {"positions": 10**12}, "--max-positions"),
        ([0], {"root": {"eval": "1"}}, "cannot be read"),
        ([0], {"root": {"array": ["O", [1], [1]]}}, "cannot be read"),
        ([0], {"root": {"enum": ["Graph", "start"]}}, "cannot be read"),
        ([0], {"root": {"record": ["Graph", []]}}, "cannot be in a position"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(moves, changes, problem):
    assert fault(forged([0], **WON), Graph) is None
    assert problem in fault(forged(moves, **WON | changes), Graph)


def test_a_cut_or_damaged_file_is_refused():
    whole = forged([0], **WON).read()
    flipped = [
        whole[:n] + bytes([whole[n] ^ 4]) + whole[n + 1 :] for n in range(10, len(whole) - 9)
    ]
    for data in [*flipped, *(whole[:n] for n in range(len(whole))), whole + b"x", b"text"]:
        with pytest.raises(
            (Fault, OSError, EOFError, ValueError, LookupError, TypeError, zlib.error)
        ):
            check(io.BytesIO(data), Graph)


@pytest.mark.parametrize(("header", "problem"), [(False, "too long"), (True, "moves left")])
def test_a_file_that_unpacks_to_gigabytes_is_refused_in_little_memory(header, problem):
    bomb = forged([0], **WON).read() * header + gzip.compress(bytes(1 << 22)) * 1000
    tracemalloc.start()
    try:
        assert problem in fault(io.BytesIO(bomb), Graph)
        assert tracemalloc.get_traced_memory()[1] < 4 * MAX_HEADER
    finally:
        tracemalloc.stop()


def test_it_is_short_and_needs_only_the_standard_library():
    source = negastore.checker()
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    modules = {(getattr(n, "module", None) or n.names[0].name).partition(".")[0] for n in imports}
    assert "gzip" in modules <= sys.stdlib_module_names
    assert len(source.splitlines()) <= 300
    assert checker.MAX_HEADER == MAX_HEADER


GAME = """
import negastore

@negastore.compiled
class Take:
    max_value = 1
    def __init__(self, stones=5): self.stones = stones
    def start(self): return self.stones
    def moves(self, left): return [1, 2][:left]
    def play(self, left, take): return left - take
    def value(self, left): return None if left else -1
"""


def test_the_program_on_a_python_without_packages(tmp_path):
    def run(*arguments, status):
        command = [sys.executable, "-I", "-S", "check.py", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    (tmp_path / "check.py").write_text(negastore.checker())
    (tmp_path / "take.py").write_text(GAME)
    (tmp_path / "named.py").write_text("open('ran', 'w')")
    fields = {"game": "named.py:Take", "sha256": "0", "options": {"stones": 4}}
    (tmp_path / "true").write_bytes(forged([1], value=1, **fields).read())
    (tmp_path / "false").write_bytes(forged([0], value=1, **fields).read())
    (tmp_path / "cut").write_bytes((tmp_path / "true").read_bytes()[:-3])
    said = run("true", "take.py:Take", status=0)
    assert "PROVED: the value is 1" in said
    assert (
        '{"stones": 4}\nPosition: the start\nTrusted: start, moves, play, value, max_value\n'
        in said
    )
    assert "made from another file" in said
    assert not (tmp_path / "ran").exists()
    assert "NOT PROVED: the prover gets less than 1 at 0" in run("false", "take.py:Take", status=1)
    assert "NOT PROVED: the file is damaged" in run("cut", "take.py:Take", status=1)
    assert "No such file" in run("none", "take.py:Take", status=2)
    assert "FILE.py:Class" in run("true", "take.py", status=2)
    assert "Give" in run("true", "take.py:Give", status=2)
    (tmp_path / "quits.py").write_text(GAME.replace("return left - take", "raise SystemExit(0)"))
    assert "NOT PROVED: quits.py, line 10: SystemExit" in run("true", "quits.py:Take", status=1)
    (tmp_path / "quits.py").write_text("raise SystemExit(0)")
    assert "SystemExit" in run("true", "quits.py:Take", status=2)
