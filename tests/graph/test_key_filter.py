"""The filter that spares a spilled graph its look-ups of new keys."""

import numpy as np
import pytest

import negastore
from negastore.graph import key_filter
from negastore.graph.key_filter import KeyFilter


@pytest.mark.parametrize("size", [0, 7, 10_000])
def test_it_has_every_key_that_was_added_and_few_others(size):
    drawn = np.random.default_rng(size).integers(0, 2**64, 2000, np.uint64)
    keys = np.concatenate([np.array([0, 1, 2**64 - 1], np.uint64), drawn[:1000]])
    (known := KeyFilter(size, older_keys=0)).add(keys)
    assert known.may_have(keys).all()
    assert size < 10_000 or known.may_have(drawn[1000:]).mean() < 0.03


def test_it_has_every_stored_key_however_few_it_has_read(db, monkeypatch):
    monkeypatch.setattr(key_filter, "LEAST_PAGE", 1)
    drawn = np.random.default_rng(0).integers(0, 2**64, 1095, np.uint64)
    edges = np.array([0, 1, 2**63 - 1, 2**63, 2**64 - 1], np.uint64)
    keys, others = np.concatenate([edges, drawn[:95]]), drawn[95:]
    with negastore.open(db, "external") as store:
        with store.batch() as batch:
            batch.expand(0, {f"m{key}": key for key in keys[1:].tolist()})
        database = store._writer.graph._cache.outbox.database
        known, doubted = KeyFilter(1000, older_keys=len(keys)), []
        for _ in range(2 + len(keys) // key_filter.KEYS_A_MISS):
            assert known.may_have(keys).all()
            doubted.append(known.may_have(others).mean())
            known.missed(1, database)
    assert doubted[0] == 1 > doubted[len(doubted) // 2] > 0.03 > doubted[-1]
