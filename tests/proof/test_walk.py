"""The walk over a proof, on random graphs with extra turns, against the naive reference."""

import math

import numpy as np
import pytest

from negastore.errors import GameError, StorageError
from negastore.proof.choosing import Probes, ShortestWins, TooHardError
from negastore.proof.claims import claims_on
from negastore.proof.guides import Played
from negastore.proof.walk import walk
from negastore.rules.registry import load
from negastore.search.probes import prober_for
from negastore.search.probes.interpreted.guide import Tabled
from tests.reference import Model
from tests.search.models import Kernels, Plain, plies_to_win
from tests.search.probes.test_null_window import game_of

pytestmark = pytest.mark.usefixtures("trusting")
KINDS = pytest.mark.parametrize("kind", [Plain, Kernels])


class Walker:
    def __init__(self, game, max_nodes=None):
        self.rules = rules = load(game)
        self.guide, self.prober = Played(rules), prober_for(rules, 1 << 20)

        def probe(*asked):
            return self.prober.probe(*asked, np.zeros(1, np.uint8))

        self.probes = Probes(rules, probe, StorageError, max_nodes)
        self.names = {self.node(name): name for name in [*game.model.moves, *game.model.values]}

    def node(self, name):
        return int(self.guide.add(*self.rules.identify(self.rules.parse(name)[None]))[0])

    def claim(self, name, threshold, holds):
        return claims_on(self.node(name), threshold, holds)

    def rests_on(self, steps):
        """Each claim as it is met, with the claims on the children that it needs."""
        for step in steps:
            rows = step.moves.rows[step.needed]
            for row, claim in enumerate(self._named(step.claims)):
                yield claim, self._named(step.below[rows == row])

    def _named(self, claims):
        return [(self.names[node], *rest) for node, *rest in claims.tolist()]


@KINDS
@pytest.mark.parametrize("endings_first", [True, False])
def test_without_loops_it_meets_a_whole_proof_and_each_claim_once(kind, endings_first):
    met = 0
    for seed in range(8):
        walker = Walker(game := kind(seed, False))
        model, value = game.model, game.model.bounds()["n0"][0]
        claims = np.concatenate(
            [walker.claim("n0", value, True), walker.claim("n0", value + 1, False)]
        )
        extreme = walker.rules.identity.extreme
        claims = claims[[value > -extreme, value < extreme]]
        steps = walk(
            claims,
            walker.guide,
            lambda *a, p=walker.probes: p.choose(*a, endings_first=endings_first),
        )
        found = list(walker.rests_on(steps))
        assert len(proof := dict(found)) == len(found)
        for (name, threshold, holds, _), below in found:
            every = [
                (child, threshold if same else 1 - threshold, holds == same, 0)
                for child, same in model.moves[name]
            ]
            assert len(below) == 1 and below[0] in every if holds else set(below) == set(every)
            for child, asked, true, _ in below:
                if child in model.values:
                    assert (model.values[child] >= asked) == true
                else:
                    assert (child, asked, true, 0) in proof
        met += len(found)
    assert met > 50


@KINDS
def test_with_loops_shortest_wins_have_their_exact_plies(kind):
    met = 0
    for seed in range(8):
        walker = Walker(game := kind(seed, True))
        truth, wins = plies_to_win(game.model, 1), ShortestWins(walker.probes)
        won = [(n, ours) for (n, ours), plies in truth.items() if 0 < plies < math.inf]
        for name, ours in won[:6]:
            claim = walker.claim(name, int(ours), ours)
            claim = wins.exact(walker.guide.states(claim["node"]), claim)
            for (parent, _, attacks, plies), below in walker.rests_on(
                walk(claim, walker.guide, wins.choose)
            ):
                assert plies == truth[parent, attacks] == 1 + max(within for *_, within in below)
                assert all(within == truth[child, holds] for child, _, holds, within in below)
                assert attacks or len(below) == len(game.model.moves[parent])
                met += 1
    assert met > 50


def test_a_claim_is_met_again_only_with_fewer_plies():
    walker = Walker(
        game_of(Plain, Model({"n0": [("n0", True), ("end", False)]}, {"end": -1}, 1), True)
    )
    claims = claims_on([walker.node("n0")] * 2, 1, True, [5, 3])
    steps = walk(claims, walker.guide, lambda claims, moves, below: below["within"] > 0)
    assert [claim[3] for claim, _ in walker.rests_on(steps)] == [3, 2, 1]


@pytest.mark.parametrize(("max_nodes", "error"), [(None, GameError), (100, TooHardError)])
@pytest.mark.parametrize("shortest", [False, True])
def test_a_false_claim_ends_the_walk(shortest, max_nodes, error):
    model = Model({"n0": [("n1", False)], "n1": [("end", False)]}, {"end": -1}, 1)
    walker = Walker(game_of(Plain, model, True), max_nodes)
    choose = ShortestWins(walker.probes).choose if shortest else walker.probes.choose
    with pytest.raises(error):
        list(walk(walker.claim("n0", 1, True), walker.guide, choose))


def test_a_table_in_python_shows_nearly_all_of_a_proof_and_no_more():
    def children(steps):
        return len({key for step in steps for key in step.moves.keys.tolist()})

    shown = whole = 0
    for seed in range(20):
        walker = Walker(game := Plain(seed, False))
        value, extreme = game.model.bounds()["n0"][0], walker.rules.identity.extreme
        claims = walker.claim("n0", value + (value < extreme), value == extreme)
        size = children(walk(claims, walker.guide, walker.probes.choose))
        table = Tabled(walker.prober.entries)
        claims["node"] = table.add(walker.rules.parse("n0")[None])
        known = children(walk(claims, table, table.choose))
        assert known <= size
        shown, whole = shown + known, whole + size
    assert shown > 0.9 * whole
