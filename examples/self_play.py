"""Learning a small Connect Four by self-play, with NumPy alone.

    python examples/self_play.py [ROUNDS]

In each round the network guides PUCT through some games against itself. It then learns from every
position that those searches have visited often or proved won, and not just from those played.
"""

import copy
import itertools
import sys

import numpy as np

import negastore

WIDTH, HEIGHT = 6, 5
GAME = f"connect4:width={WIDTH},height={HEIGHT}"
GAMES, PLAYOUTS = 4, 400
"""In a round, and for a move."""
ENOUGH_VISITS = 10


class Network:
    """One hidden layer. Its outputs are a score for each column, and the value."""

    def __init__(self, width, height, seed=0, hidden=128):
        self.random = np.random.default_rng(seed)
        shapes = (2 * width * height + 1, hidden), (hidden, width + 1)
        self.weights = [self.random.normal(0, 0.1, shape).astype("f4") for shape in shapes]

    def layers(self, boards):
        cells = boards.reshape(len(boards), -1)
        inputs = np.hstack([cells == 1, cells == -1, np.ones((len(boards), 1), "f4")])
        hidden = np.maximum(inputs @ self.weights[0], 0)
        outputs = hidden @ self.weights[1]
        odds = np.exp(outputs[:, :-1] - outputs[:, :-1].max(axis=1, keepdims=True))
        odds = (odds + 1e-9) * (boards[:, 0] == 0)  # a full column is no move
        return inputs, hidden, np.tanh(outputs[:, -1]), odds / odds.sum(axis=1, keepdims=True)

    def __call__(self, leaves: negastore.Leaves):
        """The evaluator: a value for each leaf, and a prior for each of its moves."""
        *_, values, policies = self.layers(leaves.objects)
        return values, policies[leaves.objects[:, 0] == 0]  # open columns, as in leaves.moves

    def train(self, boards, values, policies, steps=600, rate=0.02, batch=128):
        """Gradient descent with momentum, on squared error and cross entropy."""
        boards = np.concatenate([boards, boards[:, :, ::-1]])  # mirror images play alike
        policies, values = np.concatenate([policies, policies[:, ::-1]]), np.tile(values, 2)
        speeds = [np.zeros_like(weights) for weights in self.weights]
        for _ in range(steps):
            rows = self.random.integers(len(boards), size=batch)
            inputs, hidden, value, policy = self.layers(boards[rows])
            errors = np.column_stack([policy - policies[rows], value - values[rows]]) / batch
            slopes = inputs.T @ (errors @ self.weights[1].T * (hidden > 0)), hidden.T @ errors
            for weights, speed, slope in zip(self.weights, speeds, slopes, strict=True):
                speed += slope + 1e-4 * weights - 0.1 * speed
                weights -= rate * speed


def self_play(store, network):
    """Statistics from the last round's network are dropped. What it proved stays."""
    store.uct(playouts=0, restart=True)
    for _ in range(GAMES):
        position = store.uct(playouts=PLAYOUTS, evaluator=network)
        while not position.final:
            visits = np.array([move.visits for move in position.moves])
            move = position.moves[network.random.choice(len(visits), p=visits / visits.sum())]
            position = store.uct(move.position, playouts=PLAYOUTS, evaluator=network)


def lessons(store):
    """Boards, with the values and the shares of visits that search has found for them."""
    often = store.sql(
        "SELECT key FROM positions WHERE visits >= :n OR (visits > 0 AND value = 1)",
        {"n": ENOUGH_VISITS},
    )
    found = []
    for position in store.get_many([row["key"] for row in often]):
        policy = np.zeros(WIDTH)
        for move in position.moves:
            proven = move.low == position.value
            policy[int(move.move) - 1] = proven if position.final else move.visits
        if policy.any():
            found.append((store.parse(position.position), position.mean, policy / policy.sum()))
    return found


def learn(store, network, rounds):
    known = []
    for _ in range(rounds):
        self_play(store, network)
        known += lessons(store)
        network.train(*map(np.array, zip(*known, strict=True)))
        yield len(known)


def match(store, network, rival):
    """The share of points that a network wins without any search: every opening of two moves,
    with each side."""
    points = []
    for first, second, side in itertools.product(range(WIDTH), range(WIDTH), range(2)):
        moves = f"{first + 1}{second + 1}"
        while not (position := store.query(moves)).terminal:
            mover = network if len(moves) % 2 == side else rival
            policy = mover.layers(store.parse(moves)[None])[-1][0]
            moves += str(policy.argmax() + 1)
        points.append((1 + position.value * (1 if len(moves) % 2 == side else -1)) / 2)
    return float(np.mean(points))


def main(rounds=5):
    network = Network(WIDTH, HEIGHT)
    untrained = copy.deepcopy(network)
    with negastore.open(":memory:", GAME) as store:
        for number, count in enumerate(learn(store, network, rounds), 1):
            share = match(store, network, untrained)
            print(f"Round {number}: {count} lessons, {share:.0%} against its untrained self")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
