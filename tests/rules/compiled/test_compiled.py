"""A class under the decorator is the same game as without it."""

import functools
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import negastore
from negastore.rules import registry
from negastore.rules.compiled.widening import Growth
from negastore.rules.user_code import load_class
from negastore.values import ONGOING, stack_states, states_to_bytes
from tests.games.walking import playouts_from
from tests.rules.compiled.games import Hexapawn, Kalah, Noughts, Wide, decorated
from tests.rules.compiled.natural_games import Boxes, Checkers, Gravity, Othello, TinyGo
from tests.rules.own_games import PILE
from tests.slow import slow

GAMES = [Kalah, Hexapawn, Noughts, Wide]
SAMPLES = Path(__file__).parents[3] / "benchmarks" / "games"
NATURAL = [Checkers, TinyGo, Gravity, Boxes, Othello] + [
    load_class(SAMPLES / f"{file}.py", name)
    for file, name in [
        ("breakthrough", "Breakthrough"), ("domineering", "Domineering"), ("hexgame", "Hex"),
        ("lgame", "LGame"), ("quixo", "Quixo"), ("quixo_natural", "Quixo"),
    ]
]  # fmt: skip


@functools.cache
def pair(kind):
    """The plain rules and the compiled ones, which all tests share since compiling is slow."""
    compiled = registry.load(decorated(kind)())
    assert compiled.compiled
    assert compiled.kernels.max_plies is None
    return registry.load(kind()), compiled


def sample(rules, depth=9, width=100):
    """Some states from each ply, in the orientations that play gives."""
    found = level = [rules.parse(rules.start())]
    for _ in range(depth):
        going = [state for state in level if rules.values(state[None])[0] == ONGOING]
        children = [child.state for state in going for child in rules.successors(state, "")]
        level = children[:: len(children) // width + 1]
        found = found + level
    return stack_states(found)


def content(found):
    return (
        [found.names[move] for move in found.moves],
        *(array.tolist() for array in (found.counts, found.same_player, found.keys)),
        states_to_bytes(found.states),
    )


def identities(rules, states):
    keys, stored = rules.identify(states)
    return keys.tolist(), states_to_bytes(stored)


def tables(store):
    queries = "SELECT key, state, low, high FROM positions", "SELECT * FROM moves"
    return [sorted(map(str, store.sql(query))) for query in queries]


@pytest.mark.parametrize("kind", [*GAMES, *NATURAL[::2], *map(slow, NATURAL[1::2])])
def test_keys_states_values_and_moves_are_the_plain_ones(kind):
    plain, compiled = pair(kind)
    assert compiled.identity == plain.identity
    states = sample(plain) if kind in GAMES else sample(plain, depth=24, width=3)
    assert identities(compiled, states) == identities(plain, states)
    assert compiled.values(states).tolist() == plain.values(states).tolist()
    going = states[plain.values(states) == ONGOING]
    assert content(compiled.expand(going)) == content(plain.expand(going))
    for rules in (plain, compiled):
        found, values = rules.expand_with_values(going[:20])
        assert content(found) == content(plain.expand(going[:20]))
        assert values.tolist() == plain.values(found.states).tolist()
    assert compiled.estimates(going).tolist() == plain.estimates(going).tolist()
    assert compiled.estimates(going).any() == (kind is Kalah)
    assert compiled.compiled


def covering(compiled, states):
    """Kernels that have been widened for some positions, as a run would have them."""
    compiled.identify(states)
    compiled.expand(states[compiled.values(states) == ONGOING])
    compiled.widen(Growth())
    return compiled.kernels


def test_numbers_of_every_length_pack_and_order_alike():
    plain, compiled = pair(Wide)
    edges = [sign * 2**bits + step for bits in range(63) for sign in (1, -1) for step in (-1, 0, 1)]
    edges = [-(2**126), 2**126 - 1, *edges, -17, -16, 207, 208, -(2**63), 2**63 - 1, 2**64]
    pairs = [(plies, number) for number in edges for plies in (0, 300)]
    pairs += [(1, number) for number in edges if number > -(2**62)]
    states = stack_states([plain.parse(str(position)) for position in pairs])
    assert identities(compiled, states) == identities(plain, states)
    compiled.widen(Growth())
    kernels = compiled.kernels
    assert states_to_bytes(kernels.stored(kernels.fit(states))) == states_to_bytes(states)


@pytest.mark.parametrize("kind", GAMES)
def test_kernels_keep_the_order_of_moves(kind):
    plain, compiled = pair(kind)
    states = sample(plain, width=10)
    kernels, python = covering(compiled, states), plain.interpreter
    states = states[plain.values(states) == ONGOING]
    codes, child = np.empty(100, np.int32), np.empty(kernels.words, np.uint64)
    for position, row in zip(python.unpack(states), kernels.fit(states), strict=True):
        assert kernels.value(kernels.params, row) == ONGOING
        count = kernels.moves(kernels.params, row, codes)
        for move, code in zip(python.legal(position), codes[:count].tolist(), strict=True):
            after, again = python.play(position, move)
            assert kernels.play(kernels.params, row, code, child) == again
            assert states_to_bytes(kernels.stored(child[None])) == [python.pack(after)]
            if kernels.canonical:
                kernels.canonical(kernels.params, child)
            assert states_to_bytes(kernels.stored(child[None])) == [python.stored(after)]


def test_more_moves_than_were_ever_seen_and_moves_that_no_code_holds():
    plain, compiled = pair(Wide)
    text = f"({10**6}, {2**61 + 12345})"
    state = plain.parse(text)[None]
    kernels = covering(compiled, state)
    room = np.full(20, -7, np.int32)
    assert kernels.moves(kernels.params, kernels.fit(state)[0], room[:10]) == 500
    assert room[:10].tolist() == list(range(10))
    assert (room[10:] == -7).all()
    assert set(playouts_from(compiled, text, 200)) == set(playouts_from(plain, text, 60))
    assert content(compiled.expand(state)) == content(plain.expand(state))


def test_playouts_are_fair_and_decided_by_their_seeds():
    compiled = pair(Noughts)[1]
    results = playouts_from(compiled, compiled.start(), 4000)
    # Random play wins 737 of 1,260 games for the first player, and draws 160.
    assert abs(results.count(1) / 4000 - 737 / 1260) < 0.03
    assert abs(results.count(0) / 4000 - 160 / 1260) < 0.03
    assert playouts_from(compiled, compiled.start(), 100) == results[:100]
    extra_turn = "array([0, 0, 1, 6, 1, 0, 0, 4], dtype=int8)"
    assert playouts_from(pair(Kalah)[1], extra_turn, 3) == [2] * 3


@pytest.mark.parametrize(("kind", "value"), [(Kalah, None), (Hexapawn, -1), (Noughts, 0)])
def test_a_store_goes_on_with_and_without_the_decorator(new_sqlite, kind, value):
    plain, compiled = pair(kind)
    with negastore.open(new_sqlite(), plain) as store:
        root = store.solve(strategy="full")
        assert value in (None, root.value)
        whole = tables(store)
    place = new_sqlite()
    for rules in (compiled, plain):
        with negastore.open(place, rules) as store:
            assert store.solve(strategy="full", batch_size=5, max_batches=1).run.stopped != "done"
    with negastore.open(place, compiled) as store:
        assert store.solve(strategy="full").value == root.value
        assert store.verify().problems == []
        assert tables(store) == whole
    with negastore.open(place, plain) as store:
        assert store.verify().problems == []


@pytest.mark.parametrize("kind", [Kalah, Hexapawn])
def test_a_proof_on_threads(new_sqlite, kind):
    plain, compiled = pair(kind)
    with negastore.open(new_sqlite(), plain) as store:
        value = store.solve(strategy="full").value
    with negastore.open(new_sqlite(), compiled) as store:
        assert store.solve(workers=2).value == value
        assert store.verify(deep=True).problems == []


def visits(place, rules, **where):
    with negastore.open(place, rules) as store:
        root = store.uct(playouts=1000, seed=1, **where)
        assert store.verify().problems == []
        return [(move.move, move.visits, move.mean) for move in root.moves]


def test_uct_is_the_same_on_threads_and_on_dask(new_sqlite):
    distributed = pytest.importorskip("distributed")
    rules = registry.load(decorated(Hexapawn)(width=6, height=6))
    alone = visits(new_sqlite(), rules, workers=1)
    assert sum(count for _, count, _ in alone) > 900
    assert visits(new_sqlite(), rules, workers=2) == alone
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with distributed.LocalCluster(n_workers=1, **settings) as cluster:
        assert visits(new_sqlite(), rules, scheduler=cluster.scheduler_address) == alone


def test_a_pickle_keeps_the_options_and_the_seed(tmp_path):
    games = Path(__file__).with_name("games.py")
    source = games.read_text().replace("class Wide", "@negastore.compiled\nclass Wide")
    (tmp_path / "g.py").write_text(source)
    compiled = pickle.loads(pickle.dumps(registry.load(f"{tmp_path}/g.py:Wide:symmetry=off", 5)))
    assert compiled.kernels.canonical is None
    plain = registry.load(f"{games}:Wide:symmetry=off", 5)
    states = sample(plain, depth=4)
    assert content(compiled.expand(states)) == content(plain.expand(states))


def test_a_position_of_another_shape_can_be_searched(new_sqlite, caplog):
    text, values = "array([1, 1, 1, 0, 1, 1, 1, 0], dtype=int16)", []
    for game in (Kalah(), decorated(Kalah)()):
        with negastore.open(new_sqlite(), game) as store:
            values.append(store.solve(text).value)
    assert values[0] == values[1] is not None
    assert not caplog.messages


def test_othello_on_two_ints_of_64_bits_runs_under_uct(new_sqlite):
    found = visits(new_sqlite(), pair(Othello)[1], workers=2)
    assert len(found) == 4
    kernels, codes = pair(Othello)[1].kernels, np.empty(4, np.int32)
    kernels.moves(kernels.params, kernels.fit(sample(pair(Othello)[0], depth=0))[0], codes)
    assert codes.min() > 4  # they are the moves' own, so that `play` need not list them again
    assert sum(count for _, count, _ in found) > 900


QUESTIONS = """\
import sys, negastore
with negastore.open("pile.db", "pile.py:Pile", readonly=True) as store:
    assert store.query().best_move == "2"
    assert len(store.query("500").moves) == 3
    assert store.line().moves[0].position == "8"
assert "numba" not in sys.modules
"""


def test_questions_do_not_import_numba(tmp_path):
    (tmp_path / "pile.py").write_text(PILE)
    with negastore.open(tmp_path / "pile.db", f"{tmp_path}/pile.py:Pile") as store:
        store.solve(strategy="full")
    (tmp_path / "pile.py").write_text(f"import negastore\n@negastore.compiled\n{PILE}")
    subprocess.run([sys.executable, "-c", QUESTIONS], cwd=tmp_path, check=True)
