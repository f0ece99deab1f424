"""The programs in `examples/` do what they say."""

import copy

import numpy as np
import pytest

import negastore
from examples import self_play


def test_a_network_learns_from_its_own_play(monkeypatch):
    monkeypatch.setattr(self_play, "GAMES", 1)
    monkeypatch.setattr(self_play, "PLAYOUTS", 100)
    network = self_play.Network(self_play.WIDTH, self_play.HEIGHT)
    with negastore.open(":memory:", self_play.GAME) as store:
        self_play.self_play(store, network)
        boards, values, policies = map(np.array, zip(*self_play.lessons(store), strict=True))
        before = np.square(network.layers(boards)[2] - values).mean()
        network.train(boards, values, policies)
        assert np.square(network.layers(boards)[2] - values).mean() < before / 2


@pytest.mark.slow
def test_self_play_beats_its_untrained_self():
    network = self_play.Network(self_play.WIDTH, self_play.HEIGHT)
    untrained = copy.deepcopy(network)
    with negastore.open(":memory:", self_play.GAME) as store:
        first, second = self_play.learn(store, network, rounds=2)
        assert 0 < first < second
        # Of 72 games between equals, this share is over two standard deviations from a half.
        assert self_play.match(store, network, untrained) > 0.63
