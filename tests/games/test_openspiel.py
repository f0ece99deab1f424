import pickle
import random
from dataclasses import replace
from importlib.metadata import version

import pytest

import negastore
from negastore.errors import GameError, InputError
from negastore.rules import registry
from tests.games.walking import key_of, negamax, playouts_from, successors_of, value_of

pyspiel = pytest.importorskip("pyspiel")
needs_2 = pytest.mark.skipif(version("open_spiel").startswith("1."), reason="needs OpenSpiel 2")
versions = pytest.importorskip("negastore.games.openspiel.versions")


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


SMALL = {
    "breakthrough": "(rows=4,columns=3)",
    "clobber": "(rows=3,columns=4)",
    "gomoku": "(size=3,connect=3)",
    "havannah": "(board_size=3,swap=True)",
    "hex": "(num_rows=2,num_cols=4)",
    "mnk": "(m=4,n=2,k=3)",
    "twixt": "(board_size=5)",
    "y": "(board_size=4)",
}


def shown(state):
    lists = state.observation_tensor(0), state.returns(), state.legal_actions()
    return state.current_player(), *map(tuple, lists)


def lookalikes(game):
    """Pairs of states that were reached differently and show the same."""
    level, seen = [game.new_initial_state()], {}
    while level:
        states, level = level[:4000], []
        for child in (state.child(a) for state in states for a in state.legal_actions()[:4]):
            if (first := seen.setdefault(shown(child), child)) is child:
                level.append(child)
            else:
                yield first.clone(), child


@pytest.mark.parametrize("name", versions.MERGED)
def test_positions_that_are_merged_play_on_alike(name):
    """A version of OpenSpiel must pass this before it is added to `versions`."""
    if not versions.span_of(name, pyspiel.__version__):
        pytest.skip("not merged with this version of OpenSpiel")
    rng, pairs = random.Random(0), lookalikes(pyspiel.load_game(name + SMALL.get(name, "")))
    for _ in range(100):
        one, other = next(pairs)
        while not one.is_terminal():
            action = rng.choice(one.legal_actions())
            one.apply_action(action)
            other.apply_action(action)
            assert shown(one) == shown(other)


def test_ultimate_tic_tac_toe_is_no_draw_in_one_node(new_sqlite):
    with negastore.open(new_sqlite(), "openspiel:game=ultimate_tic_tac_toe") as store:
        start = store.solve(strategy="full", max_batches=1, batch_size=5)
    assert not start.final
    assert len({start.key, *(move.key for move in start.moves)}) == 10


@pytest.mark.parametrize(
    ("game", "version"),
    [("ultimate_tic_tac_toe", "1.6"), ("connect_four", "1.6.10"), ("tic_tac_toe", "99.0")],
)
def test_only_checked_versions_merge_and_a_store_keeps_its_way(monkeypatch, game, version):
    with monkeypatch.context() as patch:
        patch.setattr(pyspiel, "__version__", version)
        made = load(game)
    later = registry.matching(made.identity, f"openspiel:game={game}").rules
    for rules in made, later, pickle.loads(pickle.dumps(later)), registry.load(later, 0):
        assert "history" in rules.notes[0]
        assert key_of(rules, "0") == key_of(made, "0")


def test_a_child_is_never_merged_with_its_parent(monkeypatch):
    rules = load("tic_tac_toe")
    monkeypatch.setattr(rules, "_pack", lambda position: bytes(16))
    with pytest.raises(GameError, match="hides part of the position"):
        successors_of(rules, "")


@pytest.mark.parametrize(
    ("game", "made", "now"),
    [("mancala", "1.6", "2.0.2"), ("mancala", "2.0", "1.6.15"), ("nim", "2.0.2", "99.0")],
)
def test_a_version_that_may_give_other_keys_is_refused(monkeypatch, new_sqlite, game, made, now):
    monkeypatch.setattr(pyspiel, "__version__", made)
    with negastore.open(db := new_sqlite(), f"openspiel:game={game}") as store:
        store.solve(max_batches=1, batch_size=1)
    monkeypatch.setattr(pyspiel, "__version__", now)
    with negastore.open(db, readonly=True) as store, pytest.raises(InputError, match=f"=={made}"):
        store.query()


def test_a_store_that_was_merged_on_an_unsafe_version_is_refused(monkeypatch):
    monkeypatch.setattr(pyspiel, "__version__", "1.6")
    with pytest.raises(InputError, match="do not trust it"):
        registry.matching(replace(load("ultimate_tic_tac_toe").identity, keyed_by=None))


@pytest.mark.parametrize("keyed_by", [None, "OpenSpiel 1.6"])
@pytest.mark.parametrize("given", [None, "openspiel:game=connect_four"])
def test_a_connect_four_store_from_openspiel_1_6_keeps_its_keys(given, keyed_by):
    older = replace(
        load("connect_four").identity, options={"game": "connect_four"}, keyed_by=keyed_by
    )
    rules = registry.matching(older, given).rules
    for same in rules, pickle.loads(pickle.dumps(rules)):
        assert key_of(same, "3 3 4") == "5e3f2e6347096913"
