"""Whole programs, generated and written, mean the same compiled."""

import inspect
import random
import warnings

import pytest

from negastore.compiler.errors import Cause, UncompilableError
from negastore.compiler.flow import ORDER
from tests.compiler import meanings
from tests.compiler.harness import Among, Compiled, Ints, Many, defined
from tests.compiler.programs import program

KINDS = Ints(-50, 50), Many(list, Ints(-9, 50)), Many(str, Among(*"xo."))
REFUSED = {"tryover", "is_same", "set_first"}


def agreements(seed, *, optimise):
    """How many of some calls gave a result."""
    with warnings.catch_warnings(action="ignore"):
        main = defined(text := program(seed), {})["main"]
    try:
        compiled = Compiled(main, KINDS, bits=(128, 64, 64, 192, 64)[seed % 5], optimise=optimise)
    except UncompilableError as error:
        reasons = {obstacle.reason for obstacle in error.obstacles}
    else:
        rng, count = random.Random(seed), 0
        for _ in range(30):
            number = rng.randint(-50, 50) >> rng.randrange(6)
            items = [rng.randint(-9, 50) >> rng.randrange(5) for _ in range(rng.randrange(6))]
            word = "".join(rng.choices("xo.", k=rng.randrange(5)))
            limits = Cause.NARROW, Cause.OVERFLOW, Cause.ORDER
            count += compiled.check(number, items, word, limits=limits, name=f"{seed}\n{text}")
        return count
    assert reasons, text
    assert reasons <= {ORDER, "mod() does not compile for str and int."}, text
    return 0


def test_generated_programs():
    assert sum(agreements(seed, optimise=seed < 2) for seed in range(8)) > 100


@pytest.mark.slow
@pytest.mark.parametrize("first", range(100, 4100, 100))
def test_generated_programs_for_an_hour(first):
    seeds = range(first, first + 100)
    assert sum(agreements(seed, optimise=seed % 2 == 0) for seed in seeds) > 1000


@pytest.mark.parametrize("name", [n for n, f in vars(meanings).items() if inspect.isfunction(f)])
def test_functions_that_mean_something_else_to_numba(name):
    function = getattr(meanings, name)
    if name in REFUSED:
        with pytest.raises(UncompilableError):
            Compiled(function, [Ints(0, 9)])
    else:
        compiled = Compiled(function, [Ints(0, 9)], bits=128)
        for number in (3, 0, 1, 2, 4, 7):
            compiled.check(number, name=name)


WIDE = tuple((-1) ** cell << 40 * cell for cell in range(5))
MIXED = [(cell, None if cell % 2 else 1 << 150 + cell, 0.5) for cell in range(5)]


def wide_constants(cell):
    place, mask, weight = MIXED[cell]
    return [one >> 100 for one in WIDE[cell:]], WIDE[cell] >> 100, place, (mask or 0) >> 99, weight


@pytest.mark.parametrize("optimise", [False, True])
def test_constants_of_three_words_are_read_as_they_were_written(optimise):
    compiled = Compiled(wide_constants, [Ints(0, 4)], bits=192, optimise=optimise)
    assert all(compiled.check(cell) for cell in range(5))
