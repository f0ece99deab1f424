"""The fifty-move rule, against a naive search on python-chess's boards."""

import pytest
from typer.testing import CliRunner

import negastore
from negastore.cli.app import app
from tests.games.chess.boards import chess

ROOKS, MATED = "7k/8/8/8/8/8/R7/1R2K3 w - -", "7k/R7/8/8/8/8/8/1R2K3 b - -"
MATE_IN_THREE = "8/8/6R1/B6p/8/8/k7/2K5 w - -"


def naive(board, plies):
    """The value within so many plies, for a player who claims a draw when the clock allows it."""
    if board.is_checkmate():
        return -1
    if plies == 0 or board.halfmove_clock >= 100:
        return 0
    values = []
    for move in board.legal_moves:
        board.push(move)
        values.append(-naive(board, plies - 1))
        board.pop()
    return max(values, default=0)


@pytest.fixture(scope="module", params=[{"shortest": True}, {}, {"proof_nodes": 0}], ids=str)
def store(request):
    with negastore.open(":memory:", "chess") as store:
        store.solve_many([ROOKS, MATED, MATE_IN_THREE], workers=1, **request.param)
        yield store


@pytest.mark.parametrize("form", ["{} {} 120", '{} id "hmvc 1;"; hmvc {}; fmvn 120;'])
@pytest.mark.parametrize("fen", [ROOKS, MATED])
def test_a_mate_stands_just_where_it_comes_in_time(store, fen, form):
    for clock in (1, 97, 98, 99, 100, 150):
        value, answer = (
            naive(chess.Board(f"{fen} {clock}"), 3),
            store.query(form.format(fen, clock)),
        )
        assert answer.value == (value or None)
        assert ("fifty-move rule" in answer.as_json().get("caveat", "")) == (value == 0)
        assert answer.low == answer.high == (1 if fen == ROOKS else -1)


def test_a_proof_is_as_long_as_its_longest_line(store):
    answers = store.query_many([f"{MATE_IN_THREE} {clock} 80" for clock in (0, 95, 96)])
    assert [answer.value for answer in answers] == [1, 1, None]


def test_moves_carry_the_clock_on(store):
    assert store.query(f"{ROOKS} 97 90 moves Ra7").value == -1
    assert store.query(chess.Board(f"{ROOKS} 98 90")).value is None
    late = {move.move: move.position for move in store.query(f"{ROOKS} 98 90").moves}
    assert late["a2a7"] == f"{MATED} 99 90"
    assert store.query(late["a2a7"]).value is None
    assert "fifty-move rule" in store.describe(store.line(f"{ROOKS} 98 90"))[0]
    assert store.query(f"{MATED} 150 90 moves Kg8 Rb8").value == -1


def test_a_clock_at_nought_keeps_the_value(store, monkeypatch):
    monkeypatch.setattr("negastore.games.chess.words.RULE_PLIES", 2)
    answer = store.query(ROOKS)
    assert answer.value == 1
    assert "fifty-move rule" in answer.caveat


def test_no_command_calls_a_late_mate_a_win(tmp_path):
    late, db = f"{ROOKS} 99 120", str(tmp_path / "a.db")
    (path := tmp_path / "list").write_text(f"{late}\n{ROOKS} 5 120\n")
    solve = ["solve", db, "--game", "chess", "--shortest"]
    for arguments in (solve, ["query", db], ["query", db, "--think", "0.1s"]):
        said = CliRunner().invoke(app, [*arguments, "--position", late]).stdout
        assert "Mate in" not in said
        assert "draw by the fifty-move rule: the clock leaves 1 ply, and the win takes 3" in said
    rows = CliRunner().invoke(app, [*solve, "--positions", str(path)]).stdout.splitlines()[1:3]
    assert [("fifty" in row, "Mate in 2" in row) for row in rows] == [(True, False), (False, True)]
