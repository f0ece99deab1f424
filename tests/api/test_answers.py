"""An answer is as strong as its moves show, and its best move is as good as it claims."""

import pytest

import negastore
from negastore.api.best_move import Proven, concluded
from negastore.cli.describe import advice
from negastore.rules import registry
from tests.reference import Model, random_model


def test_a_position_that_is_not_stored_learns_from_its_children(db):
    with negastore.open(db, "mnk:m=4,n=3") as store:
        store.solve("b2")
        start = store.query()
        assert (start.stored, start.low, start.high, start.value) == (False, 1, 1, 1)
        assert (start.best_move, start.best_by) == ("b2", "proof")
        assert store.line().end == "terminal"


@pytest.mark.parametrize("seed", range(25))
def test_answers_are_true_and_never_weaker_than_their_moves(new_sqlite, tmp_path, seed):
    model = random_model(300 + seed, 25, loops=seed % 3 > 0)
    truth = model.bounds()
    with negastore.open(new_sqlite(), model.write(tmp_path / "graph.json")) as store:
        store.solve_many(["n20", "n15", "n9"])
        store.solve("n6", strategy="full")
        answers = dict(zip(model.moves, store.query_many(list(model.moves)), strict=True))
    for name, answer in answers.items():
        assert max(move.low for move in answer.moves) <= answer.low <= truth[name][0]
        assert max(move.high for move in answer.moves) >= answer.high >= truth[name][1]
        assert not answer.final or (answer.low, answer.high) == truth[name]
        if answer.best_move is not None and (answer.low > 0 or answer.final):
            [best] = [move for move in answer.moves if move.move == answer.best_move]
            assert best.low == answer.low or best.high >= answer.value > answer.low


def test_uct_does_not_gamble_a_callers_proven_draw_away(db):
    root, x, a, draw, gamble = range(1, 6)
    with negastore.open(db, "external:max_value=1") as store:
        with store.batch() as batch:
            batch.expand(root, {"X": x})
            batch.expand(x, {"A": a, "draw": draw})
            batch.expand(a, {"draw": draw, "gamble": gamble})
            batch.terminal(draw, 0)
            batch.playout([root, x, a, gamble], -1)
        assert store.get(root).value == 0
        assert (store.get(a).best_move, store.get(a).best_by) == ("draw", "proof")
        assert store.query(key=a).best_move == "draw"


def test_an_open_positions_best_move_says_what_it_gets(new_sqlite, tmp_path):
    moves = {"n0": [("draw", False), ("n1", False)], "n1": [("win", False)]}
    file = Model(moves, {"draw": 0, "win": 1}, 1).write(tmp_path / "graph.json")
    with negastore.open(new_sqlite(), file) as store:
        root = store.solve(strategy="full", batch_size=1, max_batches=1)
        assert advice(root, 1) == "Best move so far draw: it at least draws, by proof."
        assert advice(store.solve(), 1) == "Best move n1, by proof."


def test_a_move_is_not_best_by_a_proof_of_less_than_is_known():
    """As when thinking runs out of time between proving a win and finding its move."""
    identity = registry.load("tictactoe").identity
    draws, untried = (
        negastore.Move(name, name, key, low, 1, False, 0, None)
        for key, (name, low) in enumerate([("draws", 0), ("untried", -1)])
    )
    won = negastore.Position(
        "", 9, True, False, 1, 1, True, 1, None, None, 0, None, [draws, untried]
    )
    assert concluded(won, [Proven("draws", 0)], identity, binding=True).best_move is None
    proofs = [Proven("draws", 0), Proven("untried", 1, final=True)]
    assert concluded(won, proofs, identity, binding=True).best_move == "untried"
