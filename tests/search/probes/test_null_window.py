"""Probes of plain and compiled games, with loops and without, against the naive reference."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest

import negastore
from negastore.rules.registry import load
from negastore.search.probes import EndlessError, Question, prober_for
from negastore.values import INFINITY, stack_states
from tests.reference import Model
from tests.search.models import Kernels, Plain, plies_to_win

MEGABYTE = 2**20
KINDS = pytest.mark.parametrize("kind", [Plain, Kernels])


def probe(prober, rules, names, question, max_nodes=None):
    states = stack_states([rules.parse(name) for name in names])
    return prober.probe(states, question, max_nodes, np.zeros(1, np.uint8))


def child_named(rules, model, name, key):
    return [
        edge for edge in model.moves[name] if rules.identify(rules.parse(edge[0])[None])[0] == key
    ]


@KINDS
def test_values_without_loops(kind, every, trusting):
    for seed in every(5, range(40)):
        game = kind(seed, False, seed % 3 == 0)
        rules, model, truth = load(game), game.model, game.model.bounds()
        names = list(model.moves)
        values = np.array([truth[name][0] for name in names])
        prober = prober_for(rules, MEGABYTE if seed % 2 else 0)
        for max_nodes in (1, 4, None):
            found = probe(prober, rules, names, Question(-INFINITY, INFINITY), max_nodes).evidence
            assert (found.low <= values).all()
            assert (values <= found.high).all()
        assert found.low.tolist() == values.tolist() == found.high.tolist()
        for name, value, key in zip(names, values, found.best_key, strict=True):
            if value > -rules.identity.extreme:
                [(child, same)] = child_named(rules, model, name, key)
                assert truth[child][0] == (value if same else -value)


@KINDS
def test_with_loops_only_wins_are_proved_and_in_the_fewest_plies(kind, every, trusting):
    wins = endless = 0
    for seed in every(7, range(60)):
        game = kind(seed, True, seed % 3 == 0)
        rules, model = load(game), game.model
        names, prober, extreme = (
            list(model.moves),
            prober_for(rules, MEGABYTE),
            rules.identity.extreme,
        )
        for least in range(1, min(extreme, 3) + 1):
            plies = plies_to_win(model, least)
            for ours in (True, False):
                truth = np.array([plies[name, ours] for name in names])
                threshold = least if ours else 1 - least
                for within, max_nodes in ((0, 2), (2, None), (0, 30), (70, None)):
                    question = Question.at_least(threshold, within)
                    found = probe(prober, rules, names, question, max_nodes).evidence
                    won = found.plies > 0
                    assert (found.plies[won] == truth[won]).all()
                    assert max_nodes or (won == (truth <= within)).all()
                    assert (found.low == np.where(won & ours, least, -extreme)).all()
                    assert (found.high == np.where(won & (not ours), -least, extreme)).all()
                for row in np.flatnonzero(won & ours):
                    [edge] = child_named(rules, model, names[row], found.best_key[row])
                    assert plies[edge] == truth[row] - 1
                wins, endless = wins + won.sum(), endless + (truth == math.inf).sum()
    assert min(wins, endless) > 150


def game_of(kind, model, loops):
    game = kind(0, loops)
    game.model, game.max_value = model, model.max_value
    return game.take(model) if kind is Kernels else game


@KINDS
def test_a_game_that_is_thousands_of_plies_deep(kind, trusting):
    depth = 30_001
    moves = {f"n{n}": [(f"n{n + 1}", False)] for n in range(depth)}
    rules = load(game_of(kind, Model(moves, {f"n{depth}": -1}, 1), False))
    found = probe(prober_for(rules, 64 * MEGABYTE), rules, ["n0"], Question(-1, 1), 1000).evidence
    assert found.low[0] == found.high[0] == 1


@KINDS
def test_loops_that_the_sample_misses_give_no_bound_and_are_solved(kind, new_sqlite, trusting):
    moves = {"n0": [("n1", False), ("one", False)], "n1": [("n0", False), ("two", False)]}
    game = game_of(kind, Model(moves, {"one": 1, "two": 2}, 3), False)
    with pytest.raises(EndlessError, match="Declare the game's loops"):
        probe(prober_for(load(game), MEGABYTE), load(game), ["n0"], Question(-3, 3))
    for max_nodes in (None, 1):
        with negastore.open(new_sqlite(), game) as store:
            root = store.solve(probe_nodes=max_nodes)
        assert (root.low, root.high, root.final) == (-1, 2, True)


class Heaps:
    """Nim, whose table would take tens of megabytes."""

    max_value, loops = 1, False

    def start(self):
        return (3, 5, 7, 9, 11, 13)

    def moves(self, heaps):
        return [(n, left) for n, heap in enumerate(heaps) for left in range(heap)]

    def play(self, heaps, move):
        return (*heaps[: move[0]], move[1], *heaps[move[0] + 1 :])

    def value(self, heaps):
        return None if any(heaps) else -1


def test_the_table_of_a_plain_class_keeps_to_its_memory(monkeypatch, trusting):
    monkeypatch.setattr("negastore.search.probes.interpreted.prober.PAUSE_SECONDS", 0)
    rules = load(Heaps())

    def peak(memory):
        """Of what the game and the product hold at some pauses. Other threads allocate too."""
        start, stop = rules.parse(rules.start())[None], np.zeros(1, np.uint8)
        steps, sizes = prober_for(rules, memory).steps(start, Question(-1, 1), 40_000, stop), []
        ours = [tracemalloc.Filter(True, name) for name in (__file__, f"{negastore.__path__[0]}/*")]
        tracemalloc.start()
        for _ in itertools.islice(steps, 0, None, 197):
            traces = tracemalloc.take_snapshot().filter_traces(ours).traces
            sizes.append(sum(trace.size for trace in traces))
        tracemalloc.stop()
        assert len(sizes) > 8
        return max(sizes)

    assert peak(MEGABYTE // 4) < MEGABYTE // 4 < peak(64 * MEGABYTE) / 2


def test_an_estimate_orders_the_search():
    class Guided(Heaps):
        def estimate(self, heaps):
            return 1 if np.bitwise_xor.reduce(heaps) else -1

    nodes = []
    for game in (Heaps(), Guided()):
        rules = load(game)
        found, counts, _ = probe(
            prober_for(rules, 64 * MEGABYTE), rules, ["(2, 4, 5, 7, 0, 0)"], Question(0, 1)
        )
        assert found.low[0] == 1
        nodes.append(counts[0])
    assert nodes[1] < nodes[0] / 2


@pytest.mark.parametrize(
    ("method", "broken", "message"),
    [
        ("value", lambda _, heaps: None if any(heaps) else -2, "beyond max_value"),
        ("value", lambda _, heaps: None if any(heaps) else False, "an int or None"),
        ("value", lambda _, heaps: None if any(heaps) else 1 // 0, "ZeroDivisionError"),
        ("value", lambda _, heaps: None, "there are no moves"),
        ("play", lambda _, heaps, move: [0] * 6, "cannot be a position"),
        ("play", lambda _, heaps, move: None, "play must return"),
        ("estimate", lambda _, heaps: math.nan, "estimate must return"),
    ],
)
@pytest.mark.parametrize("loops", [False, True])
def test_a_fault_in_a_class_is_explained(method, broken, message, loops):
    rules = load(type("Broken", (Heaps,), {method: broken, "loops": loops})())
    with pytest.raises(negastore.GameError, match=message):
        probe(prober_for(rules, MEGABYTE), rules, ["(2, 2, 1, 0, 0, 0)"], Question(0, 1))
