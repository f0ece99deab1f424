"""PUCT with a network, beside OpenSpiel's Python bot; and merging."""

import json
import math
import random
import sys
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from .bench import Bench, Figure, connect4, expect
from .processes import Measured, measure

WIDTH, HEIGHT = 7, 6
EXPLORATION = 1.25
PLAYOUTS = 200_000
GAMES, PLAYOUTS_A_MOVE = 200, 200
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
"""The network is too small to gain from more."""


def _apart(bench: Bench, name: str, *arguments: Any) -> Measured:
    return measure([bench.python, "-m", "benchmarks.learning", name, *arguments], **ONE_THREAD)


def _weights(bench: Bench) -> Any:
    if not (path := bench.folder / "weights.npz").exists():
        _apart(bench, "train", path)
    return path


def puct(bench: Bench) -> Iterator[Figure]:
    """Times are taken inside the processes, from opening the store to closing it."""
    weights = _weights(bench)
    ours = _apart(bench, "our_rate", weights, bench.new()).json
    yield Figure(
        f"{PLAYOUTS:,} playouts of PUCT on 7x6, stored", ours, "OpenSpiel's Python `MCTSBot`",
        lambda: _apart(bench, "their_rate", weights).json,
    )  # fmt: skip


def puct_match(bench: Bench) -> Iterator[Figure]:
    won, drawn, lost = _apart(bench, "match", _weights(bench), GAMES, PLAYOUTS_A_MOVE).json
    points = won + drawn / 2
    error = math.sqrt(won + drawn / 4 - points**2 / GAMES)
    work = f"{GAMES} games at {PLAYOUTS_A_MOVE} playouts: +{won} ={drawn} -{lost}, ±{error:.1f}"
    yield Figure(work, points, "OpenSpiel's Python `MCTSBot`", GAMES - points, "points")


def merge(bench: Bench) -> Iterator[Figure]:
    """Two full solves of 5x4, each of the positions after an opening."""
    sources = [bench.full(connect4(5, 4), "--position", opening) for opening in ("33", "34")]
    stores, sizes = [db for _, db, _ in sources], [status["nodes"] for *_, status in sources]
    copied = sum(bench.negastore("copy", db, bench.new()).seconds for db in stores)
    bench.negastore("merge", bench.full(connect4(3, 3))[1], bench.new())
    run = bench.negastore("merge", *stores, bench.new())
    expect([r["low"] for r in run.json["roots"]], [r.json["value"] for r, _, _ in sources])
    work = f"Merging {sizes[0]:,} and {sizes[1]:,} nodes into {run.json['nodes']:,}"
    yield Figure(work, run.seconds, "`copy` of both", copied)
    small = bench.negastore("merge", *stores, bench.new(), "--memory", "64MiB")
    expect(small.json["nodes"], run.json["nodes"])
    yield Figure("The same with `--memory 64MiB`", small.seconds, "`copy` of both", copied)
    idle = bench.negastore("merge", bench.full(connect4(3, 3))[1], bench.new())
    yield Figure("Its peak memory", small.megabytes, "a tiny merge", idle.megabytes, "MiB")


# Each of these runs in a process of its own.


def _network(weights: str | None = None) -> Any:
    from examples.self_play import Network

    network = Network(WIDTH, HEIGHT)
    if weights is not None:
        network.weights = list(np.load(weights).values())
    return network


def _board(state: Any) -> Any:
    """OpenSpiel's planes are the first player's, the second's and the empty cells, from below."""
    first, second, _ = np.array(state.observation_tensor(0), "i1").reshape(3, HEIGHT, WIDTH)
    return (second - first if state.current_player() else first - second)[::-1]


def train(path: str) -> None:
    """On the results of random games, and the winners' moves: neither search has a part in it."""
    import pyspiel

    game, chance, lessons = pyspiel.load_game("connect_four"), random.Random(0), []
    for _ in range(6000):
        state, played = game.new_initial_state(), []
        while not state.is_terminal():
            legal, player = state.legal_actions(), state.current_player()
            wins = [action for action in legal if state.child(action).returns()[player] > 0]
            played.append((_board(state), player, legal, action := chance.choice(wins or legal)))
            state.apply_action(action)
        for board, player, legal, action in played:
            result, policy = state.returns()[player], np.zeros(WIDTH)
            policy[[action] if result > 0 else legal] = 1
            lessons.append((board, result, policy / policy.sum()))
    network = _network()
    network.train(*map(np.array, zip(*lessons, strict=True)), steps=4000, rate=0.01)
    np.savez(path, *network.weights)


def _bot(network: Any, playouts: int, seed: int) -> Any:
    """As OpenSpiel's AlphaZero sets it up, with one call of the network for value and priors."""
    import pyspiel
    from open_spiel.python.algorithms import mcts

    @lru_cache(maxsize=2**18)
    def infer(cells: bytes) -> tuple[float, list[float]]:
        *_, values, policies = network.layers(np.frombuffer(cells, "i1").reshape(1, HEIGHT, WIDTH))
        return float(values[0]), policies[0].tolist()

    class Evaluator(mcts.Evaluator):
        def evaluate(self, state: Any) -> list[float]:
            value = infer(_board(state).tobytes())[0]
            return [-value, value] if state.current_player() else [value, -value]

        def prior(self, state: Any) -> list[tuple[int, float]]:
            policy = infer(_board(state).tobytes())[1]
            return [(action, policy[action]) for action in state.legal_actions()]

    return mcts.MCTSBot(
        pyspiel.load_game("connect_four"), EXPLORATION, playouts, Evaluator(), solve=True,
        random_state=np.random.RandomState(seed), child_selection_fn=mcts.SearchNode.puct_value,
    )  # fmt: skip


def our_rate(weights: str, db: str) -> float:
    import negastore

    network = _network(weights)
    with negastore.open(":memory:", "connect4") as store:
        store.uct(playouts=100, evaluator=network)
    began = time.perf_counter()
    with negastore.open(db, "connect4") as store:
        expect(store.uct(playouts=PLAYOUTS, evaluator=network).visits, PLAYOUTS)
    return time.perf_counter() - began


def their_rate(weights: str) -> float:
    import pyspiel

    bot = _bot(_network(weights), PLAYOUTS, 0)
    began = time.perf_counter()
    root = bot.mcts_search(pyspiel.load_game("connect_four").new_initial_state())
    expect(root.explore_count, PLAYOUTS)
    return time.perf_counter() - began


def match(weights: str, games: str, playouts: str) -> list[int]:
    """Each opening of three random moves is played with each side.

    The bot starts every move afresh. So must we: each move gets an empty store, since one that
    stayed would bring along its statistics or its proofs.
    """
    import shutil
    import tempfile

    import pyspiel

    import negastore

    network, game = _network(weights), pyspiel.load_game("connect_four")
    bot, results = _bot(network, int(playouts), 1), []
    openings = random.Random(0).sample(range(WIDTH**3), int(games) // 2)
    with tempfile.TemporaryDirectory() as folder:
        negastore.open(empty := f"{folder}/empty.db", "connect4").close()

        def our_move(state: Any) -> int:
            position = "".join(str(action + 1) for action in state.history())
            with negastore.open(shutil.copy(empty, f"{folder}/move.db")) as store:
                expect(store.parse(position).tolist(), _board(state).tolist())
                found = store.uct(position, playouts=int(playouts), evaluator=network, workers=1)
            return int(found.best_move) - 1

        for opening in openings:
            for side in range(2):
                state = game.new_initial_state()
                for ply in range(3):
                    state.apply_action(opening // WIDTH**ply % WIDTH)
                while not state.is_terminal():
                    ours = state.current_player() == side
                    state.apply_action(our_move(state) if ours else bot.step(state))
                results.append(state.returns()[side])
    return [results.count(result) for result in (1, 0, -1)]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
