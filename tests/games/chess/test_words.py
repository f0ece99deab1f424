"""Answers in the terms of chess."""

import pytest

import negastore
from negastore.rules import registry
from negastore.rules.interface import Outcome
from tests.games.chess.boards import chess

ROOKS = "7k/8/8/8/8/8/R7/1R2K3 w"
LINE = ["a2a7", "h8g8", "b1b8"]


@pytest.mark.parametrize(
    ("outcome", "sentences"),
    [
        (Outcome(ROOKS, LINE), ["1. Ra7 Kg8 2. Rb8#"]),
        (Outcome(ROOKS, []), []),
        (Outcome(f"{ROOKS} - - 0 40 id 1;", LINE, 3), ["Mate in 2: 40. Ra7 Kg8 41. Rb8#"]),
        (Outcome(ROOKS, LINE[:1], 3, ("a2a7",)), ["Mate in 2: 1. Ra7 ..."]),
        (Outcome(ROOKS, [], 3, ("a2a7",), True), ["Mate in 2.", "Only Ra7 mates in 2."]),
        (
            Outcome(ROOKS, [], 3, ("b1b7", "a2a7")),
            ["Mate in 2.", "At least 2 first moves mate in 2: Ra7, Rb7."],
        ),
        (Outcome(f"{ROOKS} moves Ra7", LINE[1:], 2), ["Mated in 1: 1...Kg8 2. Rb8#"]),
        (Outcome(f"{ROOKS} moves Ra7 Kg8 Rb8", [], 0), ["Checkmate."]),
        (Outcome("k7/2Q5/1K6/8/8/8/8/8 b", [], 0), []),
    ],
)
def test_sentences(outcome, sentences):
    assert registry.load("chess").describe(outcome) == sentences


def test_a_solved_ending_names_its_quickest_moves_in_the_askers_orientation():
    with negastore.open(":memory:", game="chess:symmetry=on") as store:
        store.solve("k7/8/2K5/8/8/8/8/1R6 w", strategy="full")
        answer = store.query(chess.Board("7k/8/5K2/8/8/8/8/6R1 w").mirror())
        assert store.describe(answer) == ["Mate in 2: 1...Kf2 2. Kh2 Rh8#", "Only Kf2 mates in 2."]
        assert store.describe(store.line("k7/8/1K6/8/8/8/8/7R w")) == ["1. Rh8#"]
        assert store.describe(store.query()) == []
        with pytest.raises(negastore.InputError, match="a Position or a Line"):
            store.describe(ROOKS)


def test_other_games_have_no_words():
    with negastore.open(":memory:", game="tictactoe") as store:
        answer = store.solve("b2 b1", strategy="full")
        assert answer.distance
        assert store.describe(answer) == store.describe(store.line("b2 b1")) == []
