"""Positions given by their moves' names."""

import pytest

import negastore
from tests.commands import run, run_json

NAMES = ["a", "a b", "b", "b c", "B", "c", "(0, 1)", "1", "2", "12", "Up"]


class Spelling:
    """A position is the moves that were made, and the game ends after three."""

    def start(self):
        return ()

    def moves(self, made):
        return NAMES

    def play(self, made, move):
        return (*made, move)

    def value(self, made):
        return 0 if len(made) == 3 else None


@pytest.fixture(scope="module")
def spelling():
    with negastore.open(":memory:", Spelling(), lazy=True) as store:
        yield store


@pytest.mark.parametrize(
    ("moves", "made"),
    [
        ("", ()),
        ("a b c", ("a b", "c")),
        (" a, b,c ", ("a", "b", "c")),
        ("1 2 12", ("1", "2", "12")),
        ("(0, 1) (0,1)\n( 0 , 1 )", ("(0, 1)",) * 3),
        ("B b up", ("B", "b", "Up")),
        (["a", "b", 12], ("a", "b", "12")),
    ],
)
def test_the_longest_legal_name_is_taken(spelling, moves, made):
    assert spelling.parse(spelling.after(moves)) == made


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("a ab", r"Move 2, 'ab', is not legal there. The legal moves are .*1, 2, 12, .*Up"),
        ("21", "Move 1, '21'"),
        (["a c"], "Move 1, 'a c'"),
        ([""], "Move 1, ''"),
        ("c c c c", "Move 4, 'c', comes after the end"),
        (None, "moves as text"),
    ],
)
def test_a_bad_move_is_named(spelling, moves, cause):
    with pytest.raises(negastore.InputError, match=cause):
        spelling.after(moves)


def test_chess_is_read_as_people_paste_it():
    chess = pytest.importorskip("chess")
    board = chess.Board()
    for move in ("e4", "e5", "Nf3"):
        board.push_san(move)
    with negastore.open(":memory:", "chess", lazy=True) as store:
        texts = [store.after(moves) for moves in ("e2e4 e7e5 g1f3", "1. e4 e5 2.Nf3!")]
        texts += ["1. e4 e5 2. Nf3", f'[FEN "{board.fen()}"]', f"position fen {board.fen()}"]
        texts += ["position startpos moves e2e4 e7e5 g1f3"]
        assert [store.parse(text).epd() for text in texts] == [board.epd()] * len(texts)
        with pytest.raises(negastore.InputError, match="'e4' is not a legal move"):
            store.parse("1. e4 e4")


def test_each_command_with_a_position_takes_moves(new_sqlite, tmp_path):
    db, asked = new_sqlite(), ("--position", "a1", "--moves", "B1 a2")
    run("solve", db, "--game", "tictactoe", "--moves", "a1 a1", status=2)
    assert not list(tmp_path.iterdir())
    for command in (
        ["solve", "--game", "tictactoe"],
        ["uct", "--playouts", 1],
        ["query"],
        ["line"],
    ):
        assert run_json(*command, db, *asked)[0]["position"] == "a1 b1 a2"
    run("export", db, tmp_path / "near.dot", *asked)
    assert "a1 b1 a2" in (tmp_path / "near.dot").read_text()
    for other in (["--key", "1"], ["--positions", "-"]):
        assert "not both" in run("query", db, "--moves", "a1", *other, status=2).stderr
