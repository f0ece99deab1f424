"""What games tell a tablebase: tiers, images, and Connect Four's own way to its children."""

import random

import numpy as np
import pytest

import negastore
from negastore.rules import registry
from negastore.rules.children import row_tiers, rows_of
from negastore.values import ONGOING, stack_states, states_to_bytes

PAWNS = "r3k3/1p4P1/8/8/2p5/8/1P6/4K2R w Kq - 0 1"


def met(rules, text=None, games=12):
    """Positions of random games, with the children of each that play on."""
    chance, found = random.Random(1), []
    for _ in range(games):
        state = rules.parse(text or rules.start())
        for _ in range(40):
            if rules.values(state[None])[0] != ONGOING:
                break
            children = rules.expand(state[None]).states
            found.append((state, children[rules.values(children) == ONGOING]))
            state = chance.choice(list(children))
    return found


@pytest.mark.parametrize(
    ("game", "text"),
    [("connect4", None), ("connect4:width=11,height=7", None), ("mnk:m=7,n=6,k=4", None),
     ("chess", None), ("chess:symmetry=on", PAWNS)],
)  # fmt: skip
def test_no_move_lowers_a_built_in_tier(game, text):
    rules, rises = registry.load(game), set()
    for state, children in met(rules, text):
        rises |= set((rules.tiers.of(children) - rules.tiers.of(state[None])).tolist())
    assert rises == {1} if rules.tiers.graded else min(rises) == 0 and {1, 2} < rises


def test_a_tier_of_chess_is_named_after_its_material():
    rules = registry.load("chess")
    fens = [PAWNS, "8/8/8/3k4/8/8/q7/2R1K3 w", "8/8/8/8/8/8/2k5/KNB5 w"]
    tiers = rules.tiers.of(stack_states([rules.parse(fen) for fen in fens])).tolist()
    assert [*map(rules.tiers.describe, tiers)] == ["KRPPKRPP", "KQKR", "KBNK"]


@pytest.mark.parametrize(
    ("fen", "count"),
    [(PAWNS, 2), ("8/8/8/1k6/8/8/K5P1/8 w", 4), ("8/8/8/5k2/8/8/1Q6/K7 w", 16),
     ("7R/8/5k2/8/8/8/8/K7 b", 8), ("k7/8/8/8/4K3/4N3/8/8 w", 16), ("k7/8/8/8/4KN2/4N3/8/8 w", 8),
     ("k7/8/8/8/4KB2/4N3/8/8 w", 16)],
)  # fmt: skip
def test_the_images_of_chess(fen, count):
    rules = registry.load("chess:symmetry=on")
    others = rules.parse("4k3/pppp4/8/8/8/8/PPPP4/4K3 w")
    assert rules.image_counts(stack_states([rules.parse(fen), others])).tolist() == [count, 4]


@pytest.mark.parametrize(
    "options", ["", ":width=5,height=4,score=exact", ":width=3,height=3,symmetry=off",
                ":width=2,height=31", ":width=8,height=7"],
)  # fmt: skip
def test_connect_fours_children_are_those_of_its_moves(options):
    rules = registry.load(f"connect4{options}")
    turn = rules.tabled or (lambda states: states)
    for state, children in met(rules):
        [count], [end], _, rows = rules.kernels.children(state[None], 99)
        values = rules.values(rules.expand(state[None]).states)
        assert end == max(
            (-value for value in values.tolist() if value != ONGOING), default=ONGOING
        )
        assert count == len(children)
        assert sorted(states_to_bytes(rows)) == sorted(states_to_bytes(turn(children)))


class Pile:
    max_value = 1

    def start(self):
        return 9

    def moves(self, pile):
        return [1, 2][:pile]

    def play(self, pile, take):
        return pile - take

    def value(self, pile):
        return None if pile else -1

    def tier(self, pile):
        return -pile // 2 if pile < 20 else None if pile < 25 else 12 // (pile - 25)


@negastore.compiled
class CompiledPile(Pile):
    pass


@pytest.mark.parametrize("game", [Pile, CompiledPile])
def test_a_classs_tier_is_held_to_its_contract(game):
    rules = registry.load(game())

    def tiers(*piles):
        states = stack_states([rules.parse(str(pile)) for pile in piles])
        found = row_tiers(rules, rows_of(rules, states))
        assert np.array_equal(found, rules.tiers.of(states))
        return found.tolist()

    assert rules.compiled == (game is CompiledPile)
    assert tiers(9, 8, 1) == [-5, -4, -1]
    with pytest.raises(negastore.GameError, match=r"At position 22, tier must return an int"):
        tiers(3, 22)
    with pytest.raises(negastore.GameError, match=r"(?s)position 25.*ZeroDivisionError"):
        tiers(3, 25)
