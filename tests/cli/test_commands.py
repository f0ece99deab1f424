"""The commands, run as users run them."""

import pytest

import negastore
from negastore.cli.describe import verdict
from tests.commands import run, run_json

POSITION_FIELDS = (
    "position key stored terminal low high final value best_move best_by visits mean moves"
)


def test_solve_then_ask(db):
    (solved,) = run_json("solve", db, "--game", "number")
    assert list(solved) == [*POSITION_FIELDS.split(), "run", "distance"]
    assert (solved["low"], solved["high"], solved["value"], solved["best_move"]) == (3, 5, 3, "17")
    assert " ".join(solved["moves"][0]) == (
        "move position key low high final visits mean distance prior same_player"
    )
    assert solved.pop("run")["stopped"] == "done"
    assert run_json("query", db, "--key", solved["key"]) == [solved]
    assert "wins by at least 3; 5 if endless play favours the mover" in run("query", db).stdout
    (again,) = run_json("solve", db)
    assert (again["run"]["expanded"], again["run"]["batches"]) == (0, 0)
    (status,) = run_json("status", db)
    assert (status["game"], status["roots"][0]["key"]) == ("number", solved["key"])
    assert run("sql", db, "SELECT position, low FROM roots", "--csv").stdout.split() == [
        "position,low",
        "13,3",
    ]


def test_a_session_in_words(new_sqlite):
    db = new_sqlite()
    solved = run("solve", db, "--game", "connect4:width=6,height=4").stdout
    assert "the second player wins" in solved
    assert "The game is over." in run("line", db).stdout
    assert "connect4:width=6,height=4" in run("status", db).stdout
    assert "no problems" in run("verify", db, "--deep").stdout
    assert "connect4" in run("games").stdout


def test_lists_of_positions_are_answered_in_order(new_sqlite):
    db, listed = new_sqlite(), "44455554221\r\n\r\n4455\r\n44455554221\r\n"
    answers = run_json(
        "solve", db, "--game", "connect4:score=exact", "--positions", "-", input=listed
    )
    assert [(a["position"], a["value"]) for a in answers] == [
        ("44455554221", -15),
        ("4455", 18),
        ("44455554221", -15),
    ]
    table = run("query", db, "--positions", "-", input=listed).stdout.splitlines()
    assert table[2].split()[:3] == ["4455", "18", "18"]


def test_uct_stops_at_a_limit_and_resumes(new_sqlite):
    command = ["uct", new_sqlite(), "--game", "connect4", "--playouts", 900, "--batch-size", 300]
    (first,) = run_json(*command, "--max-batches", 2)
    assert (first["visits"], first["run"]["stopped"], first["best_by"]) == (600, "limit", "uct")
    assert "900 visits" in run(*command).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve", "new.db"], "--game"),
        (["solve", "new.db", "--game", "checkers"], "checkers"),
        (["solve", "new.db", "--game", "connect4:depth=3"], "depth"),
        (["solve", "new.db", "--game", "connect4", "--position", "4444444"], "full"),
        (["solve", "new.db", "--game", "connect4", "--positions", "list.txt"], "list.txt, line 3"),
        (["solve", "new.db", "--game", "graph.json"], "nowhere"),
        (["solve", "missing/new.db", "--game", "number"], "folder"),
        (["uct", "new.db", "--game", "number", "--playouts", "9", "--seed", "-1"], "seed"),
        (["query", "new.db", "--game", "number"], "no store"),
        (["query", "new.db", "--key", "1", "--position", "2"], "not both"),
    ],
)
def test_bad_input_is_named_and_creates_nothing(tmp_path, arguments, cause):
    (tmp_path / "list.txt").write_text("44\n\n49\n")
    (tmp_path / "graph.json").write_text('{"root": "A", "moves": {"A": ["nowhere"]}, "values": {}}')
    refused = run(*arguments, status=2, cwd=tmp_path)
    assert cause in refused.stderr
    assert "Traceback" not in refused.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["graph.json", "list.txt"]


def test_bad_input_leaves_a_store_as_it_was(tmp_path):
    db = tmp_path / "old.db"
    with negastore.open(db, "tictactoe") as store:
        store.solve()
    before = db.read_bytes()
    assert "mnk" in run("solve", db, "--game", "number", status=2).stderr
    assert "b2" in run("solve", db, "--position", "b2 b2", status=2).stderr
    assert (list(tmp_path.iterdir()), db.read_bytes()) == ([db], before)


@pytest.mark.parametrize(
    ("low", "high", "final", "max_value", "words"),
    [
        (1, 1, True, 1, "The player to move wins."),
        (-2, -2, True, 9, "loses by 2, so the other player wins"),
        (-5, -3, True, None, "loses by at least 3; 5 if the mover must end the game"),
        (-1, 2, True, None, "a draw, if endless play is one"),
        (0, 1, False, 1, "So far, the player to move at least draws."),
        (-3, 4, False, 9, "loses by at most 3 and wins by at most 4"),
        (-5, -3, False, 9, "loses by 3 to 5."),
        (-1, 1, False, 1, "Nothing is proven yet."),
    ],
)
def test_bounds_in_words(low, high, final, max_value, words):
    position = negastore.Position(
        "", 0, True, False, low, high, final, None, None, None, 0, None, []
    )
    assert words in verdict(position, max_value)
