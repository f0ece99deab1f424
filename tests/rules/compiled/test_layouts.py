"""Rows of generated positions are read, written, packed and ordered as `plain.packing` has it."""

import ctypes
import random

import numpy as np
import pytest

from negastore.compiler.errors import UncompilableError
from negastore.compiler.machine import Code, object_code
from negastore.compiler.program import Entry, translate
from negastore.compiler.source import Sources
from negastore.compiler.types import Const, Int, Pointer
from negastore.rules.compiled import entries
from negastore.rules.compiled.fitting import Fitter
from negastore.rules.plain.packing import Packer
from negastore.values import states_from_bytes, states_to_bytes, widen
from tests.compiler.cases import Piece, Point, Side, Tile

LIBRARY_CODE = True


def maker(rng, depth, *, hashable=False):
    """A function that gives values of one random form."""

    def inner(**options):
        return maker(rng, depth - 1, **{"hashable": hashable} | options)

    def several(item, least, most):
        return [item() for _ in range(rng.randint(least, most))]

    bits, least = rng.choice([1, 2, 4, 8, 9, 30, 63, 64, 100, 128]), rng.randrange(7)
    most, low = least + rng.choice([0, 0, 1, 3]), rng.choice([0, 0, -1]) * 2**bits * (bits < 128)
    atoms = rng.sample([None, True, False, "", "x", "é", "ab", b"a", 0.5, *Side, *Tile], 3)
    match rng.randrange(10 if depth else 4):
        case 0 | 1:
            return lambda: rng.randrange(low, 2**bits) >> rng.randrange(bits)
        case 2:
            return lambda: rng.choice(atoms)
        case 3:
            letters = rng.choice(["xo.", "●○·.😀", b"\0\1\7"])
            join = "".join if isinstance(letters, str) else bytes
            return lambda: join(several(lambda: rng.choice(letters), least, most))
        case 4:
            item = inner()
            return lambda: tuple(several(item, least, most))
        case 5:
            a, b, cls = inner(), inner(), rng.choice([Point, lambda *pair: pair, Piece])
            return lambda: cls((a(),), b()) if cls is Piece else cls(a(), b())
        case 6:
            ways = [inner(), inner(), lambda: None]
            return lambda: rng.choice(ways)()
        case 7 if not hashable:
            dtype = rng.choice([np.int8, np.uint16, np.bool_, np.int64])
            return lambda: np.array(
                several(lambda: rng.randrange(2**bits % 99 + 1), 6, 6), dtype
            ).reshape(2, 3)
    item = rng.choice(
        [
            lambda: rng.randrange(-2, 9),
            lambda: (rng.randrange(9), rng.choice("ab")),
            inner(hashable=True),
        ]
    )
    pool = list(dict.fromkeys(several(item, 12, 12))) * 3
    return lambda: frozenset(rng.sample(pool, rng.randint(0, 3)))


def copied(plan, row, _, out):
    written = entries._written(plan.position, entries._position(plan, row), plan.words)
    entries._copy(out, written, plan.words)


def precedes(plan, first, _, second):
    return entries._precedes(plan, first, second)


def compiled(plan, function, *more):
    parameters = Const(plan), Pointer(), Int(int, 0, 2**31), *(more or [Pointer()])
    text = translate(Entry(function, parameters), Sources(), [], bits=192)
    code = Code(object_code(text, optimise=False))
    call = ctypes.CFUNCTYPE(*[ctypes.c_int64] * len(parameters))(code.address)
    return lambda *given, keep=code: call(
        *(getattr(getattr(a, "ctypes", a), "data", a) for a in given)
    )


def check(seed, make=None):
    rng = random.Random(seed)
    make, packer = make or maker(rng, 1 + seed % 3), Packer(Tile.MINE, (Point(1), Piece(1), Side.X))
    packings = [packer.pack(make()) for _ in range(60)]
    values = list(map(packer.unpack, packings))
    plan = entries.Plan(None, Fitter(packer).layout(values), None, 1, 1)
    width = plan.position.longest // 8 + 4
    states, again = widen(states_from_bytes(packings), width), np.zeros((60, width), np.uint64)
    rows, out = np.zeros((60, plan.words + 2), np.uint64), np.zeros(plan.words, np.uint64)
    pack, unpack = (
        compiled(plan, f, Pointer(8), Int(int, 0, 2**31)) for f in (entries.pack, entries.unpack)
    )
    copy, order = compiled(plan, copied), compiled(plan, precedes)
    for row, state, other, packing in zip(rows, states, again, packings, strict=True):
        assert unpack(row, 1, state, 0) == -1
        assert pack(row, 1, other, 0) == len(packing)
        assert (copy(row, 0, out), out.tolist()) == (0, row[:-2].tolist())
        assert packer.pack(plan.position.decode(int.from_bytes(row, "little"))) == packing
    assert states_to_bytes(again) == packings
    for a in range(60):
        assert [order(rows[a], 0, row) for row in rows] == [packings[a] < p for p in packings]


@pytest.mark.parametrize("seed", range(12))
def test_rows_agree_with_packings(seed):
    check(seed)


def test_so_do_long_strs_that_are_not_ascii_and_ints_of_128_bits():
    rng = random.Random(0)
    starts = ["".join(rng.choices("●○·.😀", k=rng.randint(44, 52))) for _ in range(20)]
    check(0, lambda: (rng.choice(starts) + rng.choice("●○"), rng.getrandbits(128)))


def test_a_move_of_a_few_cells_out_of_many_is_its_own_code():
    rng, cells = random.Random(0), [(x, y) for x in range(8) for y in range(8)]
    moves = [frozenset(rng.sample(cells, rng.randint(1, 4))) for _ in range(200)]
    plan = entries.Plan(None, layout := Fitter(None).layout(moves, 0), layout, 1, 1)
    assert not plan.listed
    copy, out = compiled(plan, copied), np.zeros(1, np.uint64)
    for code in (rng.getrandbits(layout.bits) for _ in range(200)):
        assert copy(np.array([code], np.uint64), 0, out) == 0
        assert layout.decode(int(out[0])) == layout.decode(code)


def test_a_set_that_has_1_here_and_true_there_fits_no_row():
    with pytest.raises(UncompilableError, match="equal to it"):
        Fitter(Packer(None, None)).layout([frozenset([1]), frozenset([True])])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12, 600))
def test_so_do_many_more(seed):
    check(seed)
