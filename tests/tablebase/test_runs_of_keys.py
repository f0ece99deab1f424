"""Sorting, scratch files and blocks, beside Python's own lists."""

import random

import numpy as np
import pytest

from negastore.tablebase import blocks
from negastore.tablebase.build import runs, sorting
from negastore.tablebase.build.scratch import DamagedError, Scratch
from negastore.values import stack_rows, widen


def random_keys(seed, words=None):
    """Dense or sparse, with equal keys, long ties, shared low bits and zero words."""
    chance = random.Random(seed)
    pools = []
    for _ in range(words or chance.randint(1, 3)):
        bits, shift = chance.choice([0, 3, 12, 50, 64]), chance.choice([0, 0, 9, 60])
        count = chance.choice([1, 5, 3000])
        pools.append([(chance.getrandbits(bits) << shift) % 2**64 for _ in range(count)])
    rows = [[chance.choice(pool) for pool in pools] for _ in range(chance.choice([1, 30, 2000]))]
    return np.array(rows, np.uint64)


def tuples(keys, words=3):
    return [*map(tuple, widen(keys, words).tolist())]


def test_sorting():
    for seed in range(150):
        rows = tuples(keys := random_keys(seed))
        ordered, order = sorting.sort(keys.copy(), np.arange(len(keys)))
        assert order.tolist() == sorted(range(len(rows)), key=rows.__getitem__)
        assert tuples(ordered) == sorted(rows)
        different, places = sorting.numbered(keys.copy(), None)
        assert tuples(different[places]) == rows
        assert tuples(different) == tuples(sorting.distinct(keys.copy(), None)) == sorted({*rows})
        least = {row[0]: row for row in sorted(rows, reverse=True)}
        assert tuples(sorting.distinct(keys, 1)) == sorted(least.values())


@pytest.mark.parametrize("marked", [False, True])
def test_ranges_divide_runs_evenly_and_lose_nothing(tmp_path, marked):
    scratch = Scratch(tmp_path, 20_000)
    for seed in range(0, 60, 5):
        files, numbers, wanted = [], [], []
        for keys in map(random_keys, range(seed, seed + 5)):
            keys, first = sorting.sort(keys, np.arange(len(keys)))[0], len(wanted)
            marks = np.arange(first, first + len(keys)) * (-(7**9) if marked else 1)
            files += runs.write(scratch, keys, marks[: len(marks) * marked])
            numbers.append(first)
            wanted += zip(tuples(keys), marks.tolist(), strict=True)
            start = len(keys) // 3
            assert (
                tuples(runs.span(scratch, files[-1], start, start + 1)[0])
                == (tuples(keys)[start:][: start + 1])
            )
        source = runs.Runs(files, None if marked else numbers)
        lows = stack_rows([runs.LEAST_KEY[None], runs.cuts(scratch, [source], 300, None)])
        found = []
        for [slices] in runs.ranges(scratch, [source], lows):
            pairs = [
                pair
                for keys, marks in runs.read(scratch, slices)
                for pair in zip(tuples(keys), marks.tolist(), strict=True)
            ]
            assert len({key for key, _ in pairs}) < 450
            found += sorted(pairs)
        assert found == sorted(wanted)


def test_few_keys_are_looked_for_in_few_blocks(tmp_path):
    scratch, keys = Scratch(tmp_path, 1000), np.arange(0, 60_000, 3, dtype=np.uint64)[:, None]
    slices, wanted = runs.whole(runs.Runs(runs.write(scratch, keys))), keys[[0, 777, 778, -1]]
    found = runs.gather(scratch, runs.near(scratch, slices, wanted, None), marked=False)[0]
    assert {*tuples(wanted)} <= {*tuples(found)}
    assert len(found) <= 6 * runs.LEAST_STEP


def test_any_damage_to_a_file_is_noticed(tmp_path):
    scratch, keys = Scratch(tmp_path, 1000), np.arange(300, dtype=np.uint64)[:, None] ** 3
    [run], arrays = runs.write(scratch, keys), scratch.save(keys, np.arange(11, dtype=np.int8))
    assert [array.tolist() for array in scratch.load(arrays)] == [keys.tolist(), [*range(11)]]

    def read_run():
        runs.span(scratch, run, 0, 300), runs.span(scratch, run, 1, 299)

    for file, read in ((run, read_run), (arrays, lambda: scratch.load(arrays))):
        sound = (path := scratch.path(file.name)).read_bytes()
        flips = [
            sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :]
            for at in [*range(40), *range(40, len(sound), 13)]
        ]
        for data in (*flips, sound[:-1], bytes(len(sound)), b""):
            path.write_bytes(data)
            with pytest.raises(DamagedError):
                read()


def test_blocks_hold_what_they_are_given():
    for seed in range(80):
        states = sorting.distinct(random_keys(seed), None).byteswap()
        codes = np.arange(len(states)) * 37 % [2, 256, 70_000][seed % 3]
        block = blocks.decode(data := blocks.encode(blocks.Block(states, codes)))
        assert tuples(block.states) == tuples(states)
        assert block.codes.tolist() == blocks.decode_codes(data).tolist() == codes.tolist()
