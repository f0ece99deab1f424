"""The filter that spares a spilled graph its look-ups of new keys."""

import numpy as np
import pytest

from negastore.graph.key_filter import KeyFilter


@pytest.mark.parametrize("size", [0, 7, 10_000])
def test_it_has_every_key_that_was_added_and_few_others(size):
    drawn = np.random.default_rng(size).integers(0, 2**64, 2000, np.uint64)
    keys = np.concatenate([np.array([0, 1, 2**64 - 1], np.uint64), drawn[:1000]])
    (known := KeyFilter(size)).add(keys)
    assert known.may_have(keys).all()
    assert size < 10_000 or known.may_have(drawn[1000:]).mean() < 0.03
