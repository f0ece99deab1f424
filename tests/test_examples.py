"""The programs in `examples/` do what they say."""

import copy

import negastore
from examples import self_play


def test_self_play_beats_its_untrained_self():
    network = self_play.Network(self_play.WIDTH, self_play.HEIGHT)
    untrained = copy.deepcopy(network)
    with negastore.open(":memory:", self_play.GAME) as store:
        first, second = self_play.learn(store, network, rounds=2)
        assert 0 < first < second
        # Of 72 games between equals, this share is over two standard deviations from a half.
        assert self_play.match(store, network, untrained) > 0.63
