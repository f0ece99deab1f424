import pickle
from importlib.metadata import version

import pytest

from negastore.errors import InputError
from negastore.rules import registry
from tests.games.walking import key_of, negamax, playouts_from, successors_of, value_of

pyspiel = pytest.importorskip("pyspiel")
needs_2 = pytest.mark.skipif(version("open_spiel").startswith("1."), reason="needs OpenSpiel 2")


def load(game):
    return registry.load(f"openspiel:game={game}")


def test_transpositions_are_one_position():
    rules = load("tic_tac_toe")
    assert negamax(rules) == (0, 5478)
    assert key_of(rules, "0 4 8") == key_of(rules, "8 4 0") == "7ed7215810fc22d1"
    assert not rules.same_positions(rules.parse("0 4 8")[None], rules.parse("0 8 4")[None])[0]
    assert rules.format(rules.parse("8, 4, 0")) == "8 4 0"
    assert not rules.notes


@pytest.mark.parametrize(
    "game",
    [
        "misere(game=tic_tac_toe())",
        pytest.param("hex,num_rows=2,num_cols=4,plain_obs_tensor=on", marks=needs_2),
    ],
)
def test_other_games_are_keyed_by_history(game):
    rules = load(game)
    assert key_of(rules, "0 4 2") != key_of(rules, "2 4 0")
    assert "history" in rules.notes[0]


def test_values_are_the_movers():
    rules = load("tic_tac_toe")
    assert value_of(rules, "0 3 1 4 2") == value_of(rules, "0 3 1 4 8 5") == -1
    assert set(playouts_from(rules, "0 3 1 4 5 7 6 8", 3)) == {1}


def test_extra_turns():
    found = successors_of(load("dots_and_boxes"), "0 2 6")
    assert [s.move for s in found if s.same_player] == ["7"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("nim", "nim,is_misere=on"),
        ("mnk(m=3,n=4,k=3)", "mnk,k=3,m=3,n=4"),
        ("nim(pile_sizes=3)", "nim,pile_sizes=3"),
        ("misere(game=mnk(m=3,n=3,k=3))", "misere(game=mnk(k=3,n=3,m=3))"),
    ],
)
def test_one_game_has_one_identity(first, second):
    rules = load(first)
    assert rules.identity == load(second).identity == registry.matching(rules.identity).identity
    assert key_of(pickle.loads(pickle.dumps(rules)), "0") == key_of(rules, "0")


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("", "Name one"),
        ("noughts", "no game 'noughts'. Try one of .*tic_tac_toe"),
        ("backgammon", "chance"),
        ("phantom_ttt", "hidden information"),
        ("matrix_rps", "do not take turns"),
        ("cliff_walking", "not for two players"),
        pytest.param("chinese_checkers,players=3", "3 players", marks=needs_2),
        ("add_noise(epsilon=0.25,seed=1,game=tic_tac_toe())", "whole number"),
        ("hex,size=3", "no option 'size'"),
        ("hex,board_size=0", "from 1"),
        pytest.param("hex,num_rows=2,swap=on", "square", marks=needs_2),
        ("hex(board_size=3", "not closed"),
        ("misere", "Missing parameter game"),
    ],
)
def test_refusals(game, message):
    with pytest.raises(InputError, match=message):
        load(game)


@pytest.mark.parametrize(
    ("text", "message"), [("0 0", "Action 2"), ("x", "legal actions"), ("0 3 1 4 2 5", "is over")]
)
def test_bad_positions(text, message):
    with pytest.raises(InputError, match=message):
        load("tic_tac_toe").parse(text)
