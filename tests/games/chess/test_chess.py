import contextlib
import itertools
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import negastore
from negastore.errors import InputError
from negastore.rules import registry
from negastore.values import ONGOING
from tests.games.walking import key_of, playouts_from, same_state, successors_of, value_of

chess = pytest.importorskip("chess")
polyglot = pytest.importorskip("chess.polyglot")
variant = pytest.importorskip("chess.variant")


@pytest.fixture(scope="module")
def rules():
    return registry.load("chess")


def test_published_polyglot_keys(rules):
    assert key_of(rules, rules.start()) == "463b96181691fc9c"
    assert key_of(rules, f"{rules.start()} moves e2e4") == "823c9b50fd114196"
    assert key_of(registry.load("chess", 9), "startpos moves e4 d5") == "0756b94461c50fb0"


def test_the_layout_is_pinned(rules):
    assert rules.parse("k7/8/8/8/8/8/8/4K2R w K -").tolist() == [1 << 56 | 0x90, 0xB8C003, 0, 0]


@pytest.mark.parametrize(
    "fen",
    [
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -",
        "r3k2r/1P4P1/8/3B4/3b4/8/1p4p1/R3K2R w KQkq -",
        "4k3/p1p1p2p/8/1P1P2P1/p1p1p2p/8/1P1P2P1/4K3 b - -",
    ],
)
def test_children_are_those_of_python_chess(rules, fen):
    choose = random.Random(0).choice
    for _ in range(6):
        board, state = chess.Board(fen), rules.parse(fen)
        while board.ply() < 14 and any(board.legal_moves):
            found = rules.expand(state[None])
            names = [rules.move_name(move) for move in found.moves]
            assert sorted(names) == sorted(move.uci() for move in board.legal_moves)
            for name, key, child in zip(names, found.keys, found.states, strict=True):
                board.push_uci(name)
                assert key == polyglot.zobrist_hash(board)
                assert rules.format(child).startswith(board.epd(en_passant="xfen"))
                assert same_state(rules.parse(board.fen(en_passant="fen")), child)
                board.pop()
            state = found.states[names.index(name := choose(names))]
            board.push_uci(name)


def test_an_illegal_en_passant_capture_keeps_its_key_in_text(rules):
    [child] = [s for s in successors_of(rules, "8/8/8/8/k3p2Q/8/3P4/3K4 w") if s.move == "d2d4"]
    board = chess.Board("8/8/8/8/k2Pp2Q/8/8/3K4 b - d3")
    assert key_of(rules, child.position) == f"{polyglot.zobrist_hash(board):016x}"
    assert key_of(rules, child.position) != key_of(rules, board.fen())
    assert "e4d3" not in [s.move for s in successors_of(rules, child.position)]


def test_what_the_key_ignores_the_state_ignores(rules):
    first, second = "4k3/8/8/8/3P4/8/8/Q~3K3 b - d3 0 9", "4k3/8/8/8/3P4/8/8/Q3K3 b - - 99 70"
    assert same_state(rules.parse(first), rules.parse(second))


@pytest.mark.parametrize(
    ("fen", "value"),
    [
        ("k7/1Q6/1K6/8/8/8/8/8 b", -1),
        ("k7/2Q5/1K6/8/8/8/8/8 b", 0),
        ("k7/8/1KN5/8/8/8/8/8 w", 0),
        ("k7/8/1KR5/8/8/8/8/8 w - - 150 200", ONGOING),
    ],
)
def test_values(rules, fen, value):
    assert value_of(rules, fen) == value


def test_playouts_are_the_movers(rules):
    results = playouts_from(rules, "k7/8/1K6/8/8/8/6RR/7Q b", 20)
    assert -1 in results
    assert 1 not in results
    assert results == playouts_from(rules, "k7/8/1K6/8/8/8/6RR/7Q b", 20)


def test_drawing(rules):
    state = rules.parse("moves e2e4")
    assert "4 . . . . P . . ." in rules.draw(state)
    board = rules.board(state)
    assert (board["rows"][4], board["points"][4][4], board["to_play"]) == ("....P...", "e4", "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "Write FEN"),
        ("8/8/8/8/8/8/8/K7 w", "not legal: .*king"),
        ("k7/8/8/8/8/8/8/R6K w", "opposite check"),
        ("k7/8/8/8/8/8/8/7K w A", "castling"),
        ("startpos moves e2e4 e2e4", "Move 2, 'e2e4'"),
        ("startpos moves 0000", "Move 1"),
    ],
)
def test_bad_positions(rules, text, message):
    with pytest.raises(InputError, match=message):
        rules.parse(text)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.integers(0, 50), st.integers(0, 2), st.text("kKqPp18/ -~aeh36@", max_size=2))
def test_any_text_is_refused_or_survives_being_written(rules, place, cut, noise):
    text = "r3k2r/8/8/8/3Pp3/8/8/R3K2R b KQkq d3 0 1 moves e8g8"
    with contextlib.suppress(InputError):
        state = rules.parse(text[:place] + noise + text[place + cut :])
        assert same_state(rules.parse(rules.format(state)), state)


def test_boards_are_positions():
    board = chess.Board("8/8/8/8/k2Pp2Q/8/8/3K4 b - d3")
    with negastore.open(":memory:", game="chess") as store:
        assert store.query(board).key == polyglot.zobrist_hash(board)
        assert store.parse(board).fen(en_passant="fen") == board.fen(en_passant="fen")
        for other in (chess.Board(chess960=True), variant.AtomicBoard()):
            with pytest.raises(InputError, match="standard chess"):
                store.query(other)


def test_a_store_keeps_its_symmetry(tmp_path):
    for own, other in itertools.permutations(["chess", "chess:symmetry=on"]):
        negastore.open(path := tmp_path / f"{len(own)}.db", game=own).close()
        with negastore.open(path) as store:
            assert store.status().game == own
        with pytest.raises(InputError, match=r"symmetry is o\w+, not o"):
            negastore.open(path, game=other)
    negastore.open(tmp_path / "5.db", game="chess:symmetry=off").close()


@pytest.mark.parametrize("game", ["chess", "chess:symmetry=on"])
def test_a_query_needs_no_numba(tmp_path, game):
    negastore.open(tmp_path / "c.db", game=game).close()
    script = (
        "import sys, negastore; store = negastore.open(sys.argv[1], readonly=True);"
        "print(len(store.query().moves), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "c.db"]).split() == [
        b"20",
        b"False",
    ]
