"""`memory` holds however large a position is. Allocations are traced, so no process is measured."""

import tracemalloc
from contextlib import contextmanager

import numpy as np

import negastore
from negastore.cli.output import size_text
from negastore.graph import working_set
from negastore.limits import memory_bytes
from negastore.search.budget import FOR_GRAPH

MEMORY = 32 * 10**6


class Wide:
    """Positions of 12 kB, each with up to 40 moves."""

    max_value, loops = 1, False

    def start(self):
        return "." * 12_000

    def moves(self, row):
        return [place for place in range(40) if row[place] == "."]

    def play(self, row, place):
        return f"{row[:place]}x{row[place + 1 :]}"

    def value(self, row):
        return 0 if row[:40].count("x") == 30 else None


def even(leaves):
    return np.zeros(len(leaves))


@contextmanager
def within_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MEMORY * (1 - FOR_GRAPH[0])
    finally:
        tracemalloc.stop()


def test_uct_resuming_and_verify_keep_within_memory(new_sqlite, monkeypatch, trusting):
    # The working set counts itself. Its spare capacity is never touched, so is not to be traced.
    monkeypatch.setattr(working_set, "RECYCLED_SIZES", range(1, 1 << 40))
    settings = {"evaluator": even, "memory": MEMORY, "workers": 1}
    with negastore.open(db := new_sqlite(), Wide()) as store:
        store.uct(playouts=3, **settings)  # loads the kernels
        assert store.verify(memory=MEMORY).ok
        store.uct(playouts=60, **settings)
    with negastore.open(db, Wide()) as store:
        with within_memory():
            assert store.uct(playouts=160, **settings).visits == 160
        with within_memory():
            checked = store.verify(memory=MEMORY)
    assert checked.ok
    assert checked.nodes * 12_000 > MEMORY


def test_a_size_reads_as_it_is_printed():
    assert [size_text(memory_bytes(size)) for size in ("64MB", "2GB")] == ["64.0 MB", "2.0 GB"]
