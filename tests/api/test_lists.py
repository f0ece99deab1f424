"""Files of positions, as people and spreadsheets save them."""

import json

import pytest
from typer.testing import CliRunner

import negastore
from negastore.api import parsing
from negastore.cli.app import app
from negastore.rules import registry


@pytest.fixture
def read(tmp_path):
    def read(text, game="connect4", encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return [asked.text for asked in parsing.many(registry.load(game), tmp_path / "list")]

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
    "scores first": "score,moves\n2,445\n-1,4\n0,12\n3,7\n11,3344",
    "scores first, with spaces": "score moves\n2 445\n-1 4\n0 12\n3 7\n11 3344",
    "a further column": "#;Moves;Score;Note\n1;445;2;a, b\n2;4;#N/A\n#NV;12\n4;7;3;\n5;3344;11;",
    "a note of two lines": 'moves,note\n445,"a\n44,b"\n4,5" wide\n12,"\n7,\n3344,',
    "Excel's hint": "sep=;\nmoves;score\n" + SCORED.replace(" ", ";"),
    "Excel's hint alone": "sep=,\n" + SCORED.replace(" ", ","),
    "titles": "Positions,\nSet 1 of 2,\n,\nscore,moves\n2,445\n-1,4\n0,12\n3,7\n11,3344",
    "joined files": "id,moves\n1,445\n2,4\nid,moves\n1,12\n2,7\n3,3344",
    "a heading of other lines": "moves,score\n" + SCORED,
    "floats": "445.0,2.0\n4.0,-1.0\n12.0,0.0\n7.0,3.0\n3344.0,11.0",
    "floats under a heading": ",moves\n0,445.0\n1,4.0\n2,12.0\n3,7.0\n4,3344.0",
    "three words": "moves score id\n445 2 1\n4 -1 2\n12 0 3\n7 3 4\n3344 11 5",
    "thousands": '445,2\n4,-1\n12,0\n7,3\n"3,344",11',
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
        ("connect4", "4 4 5 -3\n4 4 +2", ["4 4 5", "4 4"]),
        ("connect4:width=10", "4 10 5\n10 4\n10", ["4 10 5", "10 4", "10"]),
        ("connect4:width=10", "4 10,5\n4 10 5\t-2", ["4 10", "4 10 5"]),
        ("connect4:width=3,height=2", ".../x.. o", [".../x.. o"]),
        ("tictactoe", "# openings\nb2,a1\n,\n;;\nb2", ["b2,a1", "b2"]),
        ("number", "# 7\n13\n,,", ["13"]),
        ("number", '13,,\n,"14",\n#TODO!\n#N/A rows are gone', ["13", "14"]),
        ("tictactoe", 'value,position\n0,"b2,a1"\n0,b2', ["b2,a1", "b2"]),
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
        ("connect4", "4453\n#N/A\n#REF!\n44", "line 2: #N/A is a spreadsheet's error value"),
        ("connect4", "4453,2\n#WERT!,2", "line 2: #WERT! is"),
        ("connect4", "score,moves\n2,#DIV/0!", "line 2: #DIV/0! is"),
        ("number", '13\n"#NAME?"', "line 2: #NAME[?] is"),
        ("connect4", "4453,2\n,-2", "line 2: ',-2' is a score with no moves"),
        ("connect4", "4453 2\n 0", "line 2: ' 0' is a score with no moves"),
        ("connect4", "moves,score\n,2", "line 2: The row has nothing under 'moves'"),
        ("tictactoe", "position,value\nb2,a1,0", "line 2: The row has more cells"),
        ("connect4", "2,4453\n1,44", "line 1: '2,4453' is ambiguous"),
        ("connect4", "1,4453,2", "line 1: '1,4453,2' is ambiguous"),
        ("connect4", "Some good moves\n4 4 5", "line 1: .* begin it with #"),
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


@pytest.mark.parametrize("command", ["solve", "query"])
def test_keep_going_answers_a_bad_row_in_its_place(command, tmp_path):
    (graph := tmp_path / "g.json").write_text('{"root":"A","moves":{"A":["B"]},"values":{"B":1}}')
    (path := tmp_path / "list").write_text("C\nA\n#REF!\nB\n")
    with negastore.open(db := tmp_path / "a.db", graph) as store:
        store.solve()
        assert store.query_many(["C"], keep_going=True)[0].position == "C"
        with pytest.raises(negastore.InputError, match=r"line 1: .* --keep-going"):
            getattr(store, f"{command}_many")(path)
    arguments = [command, str(db), "--positions", str(path), "--keep-going"]
    result = CliRunner().invoke(app, [*arguments, "--json"])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["position"], row.get("value")) for row in rows] == [
        ("C", None), ("A", -1), ("#REF!", None), ("B", 1),
    ]  # fmt: skip
    assert list(rows[2]) == ["position", "error"]
    assert "line 3" in rows[2]["error"]
    assert type(result.exception) is negastore.Error  # which is exit status 1
    table = CliRunner().invoke(app, arguments).stdout.splitlines()
    assert [line.split()[0] for line in table[1:5]] == ["C", "A", "#REF!", "B"]
    assert "has no node 'C'" in table[1]
    path.write_text("A\n")
    assert CliRunner().invoke(app, arguments).exit_code == 0
