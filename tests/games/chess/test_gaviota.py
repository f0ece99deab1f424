"""Results and distances, against Gaviota's tables."""

import random

import pytest

import negastore
from tests.games.chess.boards import chess
from tests.shared import DATA, needs_data

gaviota = pytest.importorskip("chess.gaviota")

LONGEST = {
    "KQK": ("8/8/8/5k2/8/8/1Q6/K7 w", 19),
    "KRK": ("8/8/8/8/8/2k5/1R6/K7 w", 31),
    "KPK": ("8/8/8/1k6/8/8/K5P1/8 w", 55),
    "KBNK": ("8/8/8/8/8/8/2k5/KNB5 w", 65),
    "KQKR": ("8/8/r7/8/3k4/8/8/K1Q5 w", 69),
}
"""Each ending's longest mate with White to move, and its plies."""


@pytest.fixture(scope="module")
def tables():
    with gaviota.PythonTablebase() as opened:
        opened.add_directory(str(DATA / "chess" / "gaviota"))
        yield opened


def random_endings(white, black, count, files="abcdefgh"):
    """Either player moves, and either has the first set of men. Pawns keep to some files."""
    choose, boards = random.Random(white + black), []
    while len(boards) < count:
        board, letters = chess.Board(None), white + black.lower()
        for letter, square in zip(letters, choose.sample(range(64), len(letters)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        board.turn = choose.random() < 0.5
        on_files = all(chess.square_name(pawn)[0] in files for pawn in chess.SquareSet(board.pawns))
        if on_files and board.is_valid() and not board.is_game_over():
            boards.append(board.mirror() if choose.random() < 0.5 else board)
    return boards


def signed(answer):
    """As Gaviota gives it: plies, which are negative for a loss, or 0 for a draw."""
    assert answer.final
    assert (answer.distance is None) == (answer.value == 0)
    return answer.value * (answer.distance or 0)


def check(store, tables, boards):
    """Not every legal position can be reached, since some could have had no last move."""
    answers = store.query_many(boards)
    held = [(board, answer) for board, answer in zip(boards, answers, strict=True) if answer.stored]
    assert len(held) > 0.97 * len(boards)
    for board, answer in held:
        assert signed(answer) == tables.probe_dtm(board), board.fen()
    for board, answer in held[::10]:
        board.push_uci(answer.best_move)
        plies = signed(answer)
        assert tables.probe_dtm(board) == (plies > 0) - (plies < 0) - plies, board.fen()
        board.pop()
    print(f"{len(held)} of {len(boards)} positions are held, and agree")


def check_longest(store, ending):
    fen, plies = LONGEST[ending]
    assert store.query(fen).distance == plies
    board = chess.Board(fen)
    for move in store.line(fen).moves:
        board.push_uci(move.move)
    assert (board.is_checkmate(), len(board.move_stack)) == (True, plies)


@pytest.fixture(scope="module")
def pawn_ending():
    with negastore.open(":memory:", game="chess:symmetry=on") as store:
        store.solve(LONGEST["KPK"][0], strategy="tablebase")
        yield store


@pytest.mark.parametrize("ending", ["KQK", "KRK", "KPK"])
def test_a_pawns_tablebase_has_the_longest_mates_that_it_leads_to(pawn_ending, ending):
    check_longest(pawn_ending, ending)


@needs_data
@pytest.mark.parametrize("white", ["KP", "KQ", "KR"])
def test_a_pawns_tablebase_covers_its_promotions(pawn_ending, tables, white):
    check(pawn_ending, tables, random_endings(white, "K", 700, files="bg"))


@needs_data
def test_a_full_solve(tables):
    with negastore.open(":memory:", game="chess:symmetry=on") as store:
        store.solve(LONGEST["KRK"][0], strategy="full")
        check_longest(store, "KRK")
        check(store, tables, random_endings("KR", "K", 700))


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "parts"),
    [("KQKR", [("KQ", "KR"), ("KQ", "K"), ("KR", "K")]), ("KBNK", [("KBN", "K")])],
)
def test_tablebases_of_four_men(tmp_path, tables, ending, parts):
    with negastore.open(tmp_path / "c.db", game="chess:symmetry=on") as store:
        store.solve(LONGEST[ending][0], strategy="tablebase")
        check_longest(store, ending)
        for white, black in parts:
            check(
                store,
                tables,
                random_endings(white, black, 20_000 if len(white + black) == 4 else 2000),
            )
