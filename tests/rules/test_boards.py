"""What a user's `board` may return."""

import numpy as np
import pytest

import negastore
from examples.dobutsu import Dobutsu
from examples.hex import Hex
from tests.rules.test_drawing import Heap


def shown(game, what="board", position=None):
    with negastore.open(":memory:", game, lazy=True) as store:
        return getattr(store, what)(position)


def with_board(board):
    return type("Heap", (Heap,), {"board": lambda self, n: board})()


def test_a_board_is_made_plain():
    given = {
        "kind": "grid",
        "rows": (np.array([1, 0, 2]), "名"),
        "points": [[1, None, "pass"], [(0, 1)]],
        "clicks": {1: [(0, 0), np.array([2, 0])]},
    }
    assert shown(with_board(given)) == {
        "kind": "grid",
        "rows": ["102", "名  "],
        "points": [["1", None, "pass"], ["(0, 1)", None, None]],
        "clicks": {"1": [[0, 0], [2, 0]]},
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kind": "square"}, "grid or hex"),
        ({"rows": "x."}, "a list as rows"),
        ({"rows": []}, "from 1 to 10,000 cells"),
        ({"rows": [[-1, 0]]}, "one character in each cell, not '-1'"),
        ({"point": []}, "no field 'point'"),
        ({"points": [["1"] * 3] * 2}, "shape of its rows"),
        ({"clicks": [[0, 0]]}, "a dict as its clicks"),
        ({"clicks": {"1": [0, 0]}}, r"\[column, row\]"),
        ({"clicks": {"1": [[1, 1]]}}, "no cell in column 1 of row 1"),
        ({"winning": [[0, -1]]}, "no cell in column 0 of row -1"),
        ({"columns": "abc"}, "2 columns, and has 3"),
    ],
)
def test_a_false_board_is_the_games_fault(fields, cause):
    with pytest.raises(negastore.GameError, match=f"At position 2, board .*{cause}"):
        shown(with_board({"kind": "hex", "rows": ["x.", "o"]} | fields))


class Helped(Heap):
    def board(self, n):
        return [1] * n

    def value(self, n):
        return None if self.board(n) else -1


def test_a_helper_of_the_rules_is_no_picture():
    assert (shown(Helped()), shown(Helped(), "draw")) == (None, "2")


def test_a_board_is_drawn_as_text_too():
    assert shown(Hex(2), "draw", ".BW.") == "  a b\n1 . B\n 2 W .\nB to move"


def test_dobutsus_clicks_go_from_a_piece_to_where_it_lands():
    with negastore.open(":memory:", Dobutsu(), lazy=True) as store:
        text = store.after("b3b2 a4b3")  # each side takes a chick
        board, moves = store.board(text), store.query(text).moves
        assert board["clicks"].keys() == {move.move for move in moves} > {"C*a2"}
        for move in moves:
            (x, y), (column, row) = board["clicks"][move.move]
            landed = store.board(move.position)["rows"][3 - row][8 - column]
            assert landed.upper() in (board["rows"][y][x], "H")
