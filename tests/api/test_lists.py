"""Files of positions, as people and spreadsheets save them."""

import json

import pytest

import negastore
from negastore.api import asking
from negastore.rules import registry


@pytest.fixture
def read(tmp_path):
    def read(text, game="connect4", encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return [asked.text for asked in asking.many(registry.load(game), tmp_path / "list")]

    return read


SCORED = "445 2\n4 -1\n12 0\n7 3\n3344 11\n"
SAME_LIST = {
    "spaces": SCORED,
    "tabs": SCORED.replace(" ", "\t"),
    "commas": SCORED.replace(" ", ","),
    "semicolons": SCORED.replace(" ", "; "),
    "no-break spaces": SCORED.replace(" ", "\xa0"),
    "a typeset minus": SCORED.replace("-", "\u2212"),
    "a heading": "Moves,Score\n" + SCORED.replace(" ", ","),
    "quotes": '"' + SCORED.strip().replace(" ", '","').replace("\n", '"\n"') + '"',
    "empty cells": ",,,\n," + SCORED.replace(" ", ",").replace("\n", ",,\n,"),
    "comments": "# moves score\n\n" + SCORED + "  #44 1",
    "spaced moves": "4 4 5,2\n4,-1\n1 2,0\n7,3\n3 3 4 4,11",
    "no scores": "445\n4\n12\n7\n3344",
}


@pytest.mark.parametrize("form", SAME_LIST)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_score_is_no_move(read, form, encoding, ending):
    texts = read(SAME_LIST[form].replace("\n", ending), encoding=encoding)
    assert [text.replace(" ", "") for text in texts] == ["445", "4", "12", "7", "3344"]


@pytest.mark.parametrize(
    ("game", "text", "positions"),
    [
        ("connect4", "4453 4", ["4453"]),
        ("connect4", "4 4 5 3\n4,4,5,3\n4 4", ["4 4 5 3", "4,4,5,3", "4 4"]),
        ("connect4", "4 4 5 3\n4453 4", ["4 4 5 3", "4453"]),
        ("connect4", "44 53\n44 53 2", ["44 53", "44 53 2"]),
        ("connect4", "4 4 5 -3\n4 4 +2\n +1", ["4 4 5", "4 4", ""]),
        ("connect4:width=10", "4 10 5\n10 4\n10", ["4 10 5", "10 4", "10"]),
        ("connect4:width=10", "4 10,5\n4 10 5\t-2", ["4 10", "4 10 5"]),
        ("connect4:width=3,height=2", ".../x.. o", [".../x.. o"]),
        ("tictactoe", "# openings\nb2,a1\n,\n;;\nb2", ["b2,a1", "b2"]),
        ("number", "# 7\n13\n,,", ["13"]),
    ],
)
def test_moves_stay_moves(read, game, text, positions):
    assert read(text, game) == positions


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        ("connect4", "#\n4 4", "list, line 2: '4 4' is ambiguous"),
        ("connect4", "445 1\n4 4 5 3\n4 4", "line 3: '4 4' is ambiguous"),
        ("connect4", "44 53\n44 12", "line 2: '44 12' is ambiguous"),
        ("connect4", " 1\n4 -1", "line 1: ' 1' is ambiguous"),
        ("connect4:width=10", "4 10 -5\n4 10 5", "line 2: '4 10 5' is ambiguous"),
        ("connect4", "44\n3 3 4 0", "line 2: .* count from 1"),
        ("connect4", "My openings\n44", "line 1: .* begin it with #"),
        ("connect4", "# nothing", "list has no positions"),
    ],
)
def test_what_is_in_doubt_is_named(read, game, text, message):
    with pytest.raises(negastore.InputError, match=message):
        read(text, game)


def test_a_position_may_begin_like_a_comment(read, tmp_path):
    graph = {"root": "#1", "moves": {"#1": [";"]}, "values": {";": 0}}
    (tmp_path / "g.json").write_text(json.dumps(graph))
    assert read("# nodes\n#1\n;", tmp_path / "g.json") == ["#1", ";"]


def test_a_list_with_scores_solves_to_them(new_sqlite, tmp_path):
    # The first player has three in a row with both ends open, and wins with the next stone.
    (path := tmp_path / "list").write_text("33445 -18\n334451 18\n")
    with negastore.open(new_sqlite(), "connect4:score=exact") as store:
        assert [answer.value for answer in store.solve_many(path)] == [-18, 18]


def test_a_file_in_place_of_a_position_is_told_where_it_goes():
    with (
        negastore.open(":memory:", "connect4", lazy=True) as store,
        pytest.raises(negastore.InputError, match="use --positions"),
    ):
        store.solve("openings.txt")
