"""Probes, against a naive negamax and published values."""

import functools
import itertools
import threading
import tracemalloc
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numba
import numpy as np
import pytest

from negastore.errors import GameError
from negastore.rules.identity import Identity
from negastore.rules.kernels.adapter import CompiledRules
from negastore.rules.kernels.game import CompiledGame
from negastore.rules.registry import load
from negastore.search.probes import Question, must_end, prober_for
from negastore.search.probes.compiled import prober as compiled
from negastore.search.probes.thresholds import next_threshold
from negastore.values import INFINITY, MAX_VALUE, ONGOING
from tests.games.naive_stones import Naive
from tests.shared import DATA, needs_data

MEGABYTE = 2**20
CONNECT4_SIZES = [(7, 6), (6, 5), (8, 7), (9, 6), (5, 4), (4, 9), (12, 4), (9, 7), (3, 20), (8, 1)]
MNK_SIZES = [(3, 3, 3), (4, 4, 3), (4, 4, 4), (5, 5, 4), (8, 4, 4), (6, 6, 5), (5, 1, 2)]
GAMES = [
    *(Naive(*size, score=score) for size in CONNECT4_SIZES for score in ("wdl", "exact")),
    *(Naive(*size, gravity=False) for size in MNK_SIZES),
]


Found = namedtuple("Found", "lows highs nodes")


def solve(prober, states, budget=None, stop=None, window=(-INFINITY, INFINITY)):
    stop = np.zeros(1, np.uint8) if stop is None else stop
    evidence, nodes, _ = prober.probe(states, Question(*window), budget, stop)
    return Found(evidence.low, evidence.high, nodes)


def plain(rules):
    """The same rules, to be searched with nothing but `moves`, `play` and `value`."""
    game = CompiledGame()
    for name in ("words", "max_moves", "features", "params", "moves", "play", "value", "key"):
        setattr(game, name, getattr(rules.game, name))
    return CompiledRules(game, rules.identity)


@functools.cache
def solved(naive):
    """Some positions that are not terminal, and their true values."""
    random, known, rules = Random(3), {}, naive.rules()
    empty = min(10 if naive.gravity else 7, naive.width * naive.height)
    roots = [naive.ending(random, empty) for _ in range(4)]
    for root in roots:
        naive.negamax(root, known)
    ongoing = [position for position in known if naive.value(position) is None]
    positions = roots + random.sample(ongoing, min(len(ongoing), 300))
    states = np.array([rules.parse(naive.text(position)) for position in positions])
    return states, np.array([known[position] for position in positions])


def assert_sound(probed, values):
    assert (probed.lows <= values).all()
    assert (values <= probed.highs).all()


def test_bounds_are_sound_at_every_budget_and_exact_without_one(every):
    for naive in every(3, GAMES):
        assert_sound_and_exact(naive)


def assert_sound_and_exact(naive):
    states, values = solved(naive)
    for memory, rules in ((0, naive.rules()), (8 * MEGABYTE, naive.rules("off"))):
        for prober in (prober_for(rules, memory), prober_for(plain(rules), memory)):
            for budget in (0, 1, 3, 20):
                probed = solve(prober, states, budget)
                assert_sound(probed, values)
                assert probed.nodes.max() <= budget + rules.game.max_moves
                assert -probed.lows.min() <= rules.identity.extreme >= probed.highs.max()
            lows, highs, _ = solve(prober, states)
            assert lows.tolist() == values.tolist() == highs.tolist(), naive


def test_a_probe_ends_once_the_value_is_outside_its_window():
    naive, random = Naive(7, 6, score="exact"), np.random.default_rng(4)
    states, values = solved(naive)
    alphas = random.integers(-5, 5, len(states))
    betas = alphas + random.integers(0, 4, len(states))
    lows, highs, _ = probed = solve(
        prober_for(naive.rules(), MEGABYTE), states, window=(alphas, betas)
    )
    assert_sound(probed, values)
    assert ((lows >= betas) | (highs <= alphas) | (lows == highs)).all()
    assert (lows < highs).any()


@pytest.mark.parametrize(
    "naive",
    [
        *(
            Naive(*size, score="exact")
            for size in [(7, 6), (6, 7), (7, 5), (8, 7), (9, 4), (4, 15)]
        ),
        Naive(5, 5, 4, gravity=False),
        Naive(4, 4, 3, gravity=False),
    ],
    ids=str,
)
def test_a_games_own_knowledge_changes_no_value(naive):
    """These positions are too large for the naive search, so the plain one is the reference."""
    rules, random = naive.rules(), Random(5)
    empties = range(14, 24) if naive.gravity else range(9, 14)
    texts = [naive.text(naive.ending(random, empty)) for empty in empties for _ in range(6)]
    states = np.array([rules.parse(text) for text in texts])
    expected = solve(prober_for(plain(rules), 8 * MEGABYTE), states).lows
    assert solve(prober_for(rules, 8 * MEGABYTE), states).lows.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("game", "text", "value"),
    [
        ("connect4:score=exact", "4455", 18),
        ("connect4:score=exact", "44455554221", -15),
        ("connect4:score=exact", "444444", 1),
        ("connect4:score=exact", "4453", -2),
        *((f"connect4:width={w},height={h}", "", 0) for w, h in [(7, 4), (5, 5), (6, 5)]),
        *((f"connect4:width={w},height={h}", "", -1) for w, h in [(6, 4), (8, 4), (6, 6)]),
        ("tictactoe", "", 0),
        ("mnk:m=4,n=3", "", 1),
        ("mnk:m=5,n=5,k=4", "", 0),
    ],
)
def test_published_values(game, text, value):
    rules = load(game)
    lows, highs, _ = solve(prober_for(rules, 64 * MEGABYTE), rules.parse(text)[None])
    assert lows[0] == value == highs[0]


@needs_data
@pytest.mark.parametrize("name", ["L3_R1", "L2_R1", "L2_R2", "L1_R1", "L1_R2"])
def test_pascal_ponss_positions(name):
    rules = load("connect4:score=exact")
    rows = [line.split() for line in (DATA / "connect4" / f"Test_{name}").read_text().splitlines()]
    states = np.array([rules.parse(text) for text, _ in rows[::20]])
    lows, highs, _ = solve(prober_for(rules, 16 * MEGABYTE), states)
    assert lows.tolist() == [int(score) for _, score in rows[::20]] == highs.tolist()


@pytest.mark.parametrize("memory", [0, MEGABYTE, 64 * MEGABYTE])
def test_threads_share_a_table(memory):
    rules = load("connect4:width=6,height=5,score=exact")
    states = rules.expand(rules.expand(rules.parse("3344")[None]).states).states[::3]
    values = solve(prober_for(rules, 16 * MEGABYTE), states).lows
    for prober, budget in (
        (prober_for(rules, memory), None),
        (prober_for(plain(rules), memory), 40_000),
    ):
        with ThreadPoolExecutor(4) as pool:
            for probed in pool.map(solve, [prober] * 4, [states] * 4, [budget] * 4):
                assert_sound(probed, values)
                assert budget or (probed.lows == probed.highs).all()


def test_a_failed_probe_is_not_wasted():
    rules = load("connect4:width=6,height=5")
    start = rules.parse("")[None]
    whole = solve(prober_for(rules, 16 * MEGABYTE), start).nodes[0]
    prober = prober_for(rules, 16 * MEGABYTE)
    failed = solve(prober, start, whole * 3 // 4)
    assert failed.lows[0] < failed.highs[0]
    assert solve(prober, start).nodes[0] < whole // 2


def test_stop_ends_a_probe_that_would_never_finish():
    rules, stop = load("connect4:width=9,height=6"), np.zeros(1, np.uint8)
    prober, start = prober_for(rules, MEGABYTE), rules.parse("")[None]
    solve(prober, start, 1)
    threading.Timer(0.05, stop.fill, [1]).start()
    lows, highs, _ = solve(prober, start, stop=stop)
    assert lows[0] < highs[0]


def test_the_table_starts_small_and_grows_within_its_memory(trusting):
    rules, memory = plain(load("connect4")), 12 * MEGABYTE
    start = load("connect4").parse("")[None]
    solve(prober_for(rules, memory), start, 1_500_000)  # Compiling takes memory too.
    tracemalloc.start()
    try:
        prober = prober_for(rules, memory)
        solve(prober, start, 1_000)
        assert tracemalloc.get_traced_memory()[1] < memory // 4
        solve(prober, start, 1_500_000)
        assert memory // 2 < tracemalloc.get_traced_memory()[1] < memory * 1.05
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("game", "text", "first"),
    [
        ("connect4", "", "4"),
        ("connect4", "121212", "1"),
        ("connect4", "17171", "1"),
        ("connect4:width=9,height=7", "", "5"),
        ("connect4:width=9,height=7", "121212", "1"),
        ("tictactoe:symmetry=off", "a1 b2 a2", "a3"),
    ],
)
def test_order_lists_every_child_and_the_best_first(game, text, first):
    rules = load(game)
    state = rules.parse(text)
    keys = prober_for(rules, MEGABYTE).order(state)
    assert sorted(keys) == sorted(rules.expand(state[None]).keys)
    assert keys[0] == rules.identify(rules.parse(f"{text} {first}")[None])[0][0]


@pytest.mark.parametrize("value", [0, 1, -1, 2, -7, 1000, MAX_VALUE, -MAX_VALUE])
@pytest.mark.parametrize("bounded", [False, True])
def test_thresholds_close_in_on_any_value(value, bounded):
    low, high = -INFINITY, INFINITY
    for _ in range(130):
        if low < high:
            threshold = next_threshold(low, high, bounded)
            assert low < threshold <= high
            low, high = (threshold, high) if value >= threshold else (low, threshold - 1)
    assert low == value == high


# A user's game: a graph without loops, with a row of `params` for each position.
ROW = 8
VALUE, COUNT, CHILDREN = range(3)
EXTRA_TURN = 1 << 20


@numba.njit(cache=True)
def graph_moves(params, state, out):
    count = np.int64(params[np.int64(state[-1]) * ROW + COUNT])
    for move in range(count):
        out[move] = move
    return count


@numba.njit(cache=True)
def graph_play(params, state, move, child):
    edge = np.int64(params[np.int64(state[-1]) * ROW + CHILDREN + move])
    child[0] = 0
    child[-1] = edge % EXTRA_TURN
    return edge >= EXTRA_TURN


@numba.njit(cache=True)
def graph_value(params, state):
    return np.int64(params[np.int64(state[-1]) * ROW + VALUE])


@numba.njit(cache=True)
def graph_key(params, table, state):
    return state[-1]


class GraphGame(CompiledGame):
    max_moves = ROW - CHILDREN
    features = 1
    moves, play = staticmethod(graph_moves), staticmethod(graph_play)
    value, key = staticmethod(graph_value), staticmethod(graph_key)

    def format(self, state):
        return str(state[-1])


def graph_rules(nodes, max_value, words=1, max_plies=1000):
    """A node is a terminal value or a list of edges."""
    game = GraphGame()
    rows = np.zeros((len(nodes), ROW), np.int64)
    for row, node in zip(rows, nodes, strict=True):
        fields = [ONGOING, len(node), *node] if isinstance(node, list) else [node]
        row[: len(fields)] = fields
    game.params, game.words, game.max_plies = rows.ravel().view(np.uint64), words, max_plies
    return CompiledRules(game, Identity("graph", max_value=max_value, loops=False))


@pytest.mark.parametrize("words", [1, 2])
@pytest.mark.parametrize("max_value", [1, 20, 100_000, None])
def test_a_users_game_with_extra_turns(max_value, words):
    random, limit = Random(6), max_value or MAX_VALUE
    values = [-limit, limit, *(random.randint(-limit, limit) for _ in range(10))]
    nodes = list(values)
    while len(nodes) < 600:
        if random.random() < 0.3:
            nodes.append(random.randint(-limit, limit))
            values.append(nodes[-1])
            continue
        recent = range(len(nodes))[-30:]
        edges = [(c, random.random() < 0.3) for c in random.sample(recent, random.randint(1, 4))]
        nodes.append([child + same * EXTRA_TURN for child, same in edges])
        values.append(max(values[child] if same else -values[child] for child, same in edges))
    inner = [number for number, node in enumerate(nodes) if isinstance(node, list)][::-1]
    states = np.zeros((len(inner), words + 1), np.uint64)
    states[:, words - 1] = inner
    expected = np.array(values)[inner]
    prober = prober_for(graph_rules(nodes, max_value, words), MEGABYTE)
    assert_sound(solve(prober, states, 5), expected)
    lows, highs, _ = solve(prober, states)
    assert lows.tolist() == expected.tolist() == highs.tolist()


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([[1], []], "Position '1' has neither moves nor a value"),
        ([[1], [2], 5], "value 5 of position '2'"),
        ([[1], [0]], "Play goes on for ever"),
    ],
)
def test_a_broken_game_gives_an_error_and_no_bound(nodes, message):
    prober = prober_for(graph_rules(nodes, 1, max_plies=3), MEGABYTE)
    with pytest.raises(GameError, match=message):
        solve(prober, np.zeros((1, 1), np.uint64))


def test_only_compiled_games_with_max_plies_must_end():
    assert must_end(load("connect4"))
    assert not must_end(load("number"))
    assert not must_end(load("go:width=3,height=3"))
    assert not must_end(graph_rules([0], 1, max_plies=None))


@pytest.mark.parametrize(("seconds", "slow"), [(1e-6, False), (10.0, True)])
def test_a_slow_games_probes_get_fewer_nodes(monkeypatch, seconds, slow):
    """Each call of the kernel seems to take so many seconds."""
    monkeypatch.setattr(compiled, "thread_time", itertools.count(step=seconds).__next__)
    rules = load("go:width=4,height=4")
    prober, start = prober_for(rules, 1 << 20), rules.parse(rules.start())[None]
    for _ in range(3):
        prober.probe(start, Question.at_least(1), 5000, np.zeros(1, np.uint8))
    assert prober.max_nodes == (compiled.LEAST_NODES if slow else 1_000_000)
