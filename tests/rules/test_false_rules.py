"""A run tests what a user's rules declare, on seeded games and on what it meets."""

import pytest

import negastore
from negastore.rules.checks import sampler
from tests.clock import Clock
from tests.commands import run
from tests.rules import false_games as games
from tests.rules.own_games import COMPILED_PILE

SEARCHES = {
    "proof": lambda store: store.solve(),
    "probes": lambda store: store.solve(proof_nodes=0),
    "shortest": lambda store: store.solve(shortest=True),
    "full": lambda store: store.solve(strategy="full"),
    "tablebase": lambda store: store.solve(strategy="tablebase"),
    "uct": lambda store: store.uct(playouts=2000),
    "thinking": lambda store: store.query(think=30),
}
LIES = {
    games.FalseSymmetry: r"position '\(\d, \d\)' plays like '\(\d, \d\)', but their moves",
    games.FalseRange: r"At position \(5, 5\), the value -5 is beyond max_value",
    games.FalseEnd: r"no loops.*'[234]', which recurs after 3 plies",
}


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("game", LIES)
def test_a_false_declaration_stops_every_search_before_it_commits(game, search):
    with negastore.open(":memory:", game) as store:
        for _ in range(2):
            with pytest.raises(negastore.GameError, match=LIES[game]):
                SEARCHES[search](store)
        assert store.status().nodes == 0


@pytest.mark.parametrize("search", ["proof", "full", "tablebase", "uct"])
def test_so_it_does_when_a_batch_falls_due_before_the_first_move(search, monkeypatch):
    Clock(monkeypatch, 20)
    with negastore.open(":memory:", games.FalseSymmetry) as store:
        with pytest.raises(negastore.GameError, match="plays like"):
            SEARCHES[search](store)
        assert store.status().nodes == 0


@pytest.mark.parametrize("game", LIES)
def test_so_it_does_when_compiled(game):
    compiled = negastore.compiled(type(game.__name__, (game,), {}))
    with (
        negastore.open(":memory:", compiled) as store,
        pytest.raises(negastore.GameError, match=LIES[game]),
    ):
        store.solve()


@pytest.mark.parametrize("game", [games.Dice, games.TurnInSelf])
def test_rules_that_answer_otherwise_when_asked_again_are_refused(game):
    with (
        negastore.open(":memory:", game) as store,
        pytest.raises(negastore.GameError, match=r"asked again about position '\(\d, \d\)'"),
    ):
        store.solve()


def test_a_store_remembers_a_fault_that_its_nodes_may_rest_on(db, monkeypatch):
    game, unchecked = games.FalseSymmetry, monkeypatch.context()
    with negastore.open(db, game) as store:
        with unchecked as patch:
            patch.setattr(sampler.Sampler, "due", False)
            store.solve(strategy="full", batch_size=3, max_batches=2)
        with pytest.raises(negastore.GameError, match="plays like"):
            store.solve(strategy="full")
    monkeypatch.setattr(sampler.Sampler, "due", False)  # the next sample misses it
    with pytest.raises(negastore.InputError, match=r"has found a fault.*plays like.*--same-rules"):
        negastore.open(db, game, readonly=True)
    with negastore.open(db, game, same_rules=True) as store:
        store.solve(strategy="full")
    with negastore.open(db, game) as store:
        assert store.query().final


def test_a_class_that_means_something_else_compiled_is_found_at_the_end_of_a_long_game():
    with negastore.open(":memory:", games.Race) as store:
        assert store.solve().value == 1
    with (
        negastore.open(":memory:", games.CompiledRace) as store,
        pytest.raises(negastore.GameError, match=r"value gives 0 when compiled, but -?1 in Python"),
    ):
        store.solve()


@pytest.mark.parametrize("compiled", [False, True])
def test_a_lie_that_no_random_game_meets_is_found_where_the_search_goes(compiled, monkeypatch):
    monkeypatch.setattr(sampler, "SHARE", 1e9)  # so that the clock decides nothing
    game = type("DeepLie", (games.DeepLie,), {})
    with negastore.open(":memory:", negastore.compiled(game) if compiled else game) as store:
        with pytest.raises(negastore.GameError, match=r"'\((\d{1,3}), 1\)' plays like '\(\1, 0\)'"):
            store.solve(workers=1, proof_nodes=0)
        assert store.query().value is None


@pytest.mark.parametrize("search", ["proof", "probes", "thinking", "full", "tablebase"])
@pytest.mark.parametrize("game", [games.OneOrTrue, games.LeftOrRight, games.OneOrFloat])
def test_positions_that_compare_equal_are_told_apart(game, search):
    with negastore.open(":memory:", game) as store:
        assert SEARCHES[search](store).value == 1


def test_a_game_need_not_list_all_its_symmetries():
    with negastore.open(":memory:", games.SomeSymmetries) as store:
        assert store.solve(strategy="full").value == 1  # 7 % 3 differs from 5 % 3
        assert store.verify(deep=True).ok


def test_a_kernel_that_turns_a_state_into_another_position_is_found(tmp_path):
    head = "def key(params, table, state):\n"
    source = COMPILED_PILE.replace(head, head + "        state[0] -= np.uint64(state[0] == 7)\n")
    (tmp_path / "pile.py").write_text(source)
    said = run(
        "solve", tmp_path / "p.db", "--game", tmp_path / "pile.py:Pile", "--position", 20, status=1
    )
    assert "position '7' plays like '6'" in said.stderr


@pytest.mark.parametrize("game", [games.FalseSymmetry, games.CompiledRace])
def test_verify_finds_what_an_earlier_release_believed(game, tmp_path, monkeypatch):
    with negastore.open(tmp_path / "old.db", game) as store:
        with monkeypatch.context() as patch:
            patch.setattr(sampler.Sampler, "due", False)
            assert store.solve(proof_nodes=0, workers=1).final
        [problem] = store.verify().problems
        assert "use a new store" in problem


def test_verify_says_what_it_takes_on_trust(tmp_path):
    run("solve", db := tmp_path / "c4.db", "--game", "connect4:width=5,height=4")
    with negastore.open(db, readonly=True) as store:
        count = len(list(store.sql("SELECT id FROM ns_evidence")))
        assert (store.verify().trusted, store.verify(deep=True).trusted) == (count, 0)
    assert f"took {count} bound" in (said := run("verify", db).stdout)
    assert "--deep" in said
    assert "trust" not in run("verify", db, "--deep").stdout
