"""Each operation gives CPython's result, with the same classes, or stops where CPython raises."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from negastore.compiler.errors import Cause
from tests.compiler import cases
from tests.compiler.harness import Compiled, defined

NUMBERS = {"words", "long ints", "small ints", "int8", "int64"}
"""Only these can leave what compiled code holds. `test_limits` has the boundaries."""
SLOW_TO_COMPILE = {"large frozensets", "sets", "dicts", "arrays"}


def check(name, examples, stride=1, **options):
    kinds, text = cases.CASES[name]
    bodies = list(cases.bodies(text))[::stride]
    functions = [
        defined(f"def case({', '.join(kinds)}):\n{body}", vars(cases))["case"] for body in bodies
    ]
    compiled = [Compiled(one, kinds.values(), **options) for one in functions]
    limits = (Cause.NARROW, Cause.PRECISION) if name in NUMBERS else ()
    answered = set()

    @settings(max_examples=examples, derandomize=True, database=None, deadline=None,
              suppress_health_check=list(HealthCheck))  # fmt: skip
    @given(st.tuples(*(kind.strategy() for kind in kinds.values())))
    def agree(arguments):
        for one, body in zip(compiled, bodies, strict=True):
            if one.check(*arguments, limits=limits, name=body):
                answered.add(body)

    agree()
    assert len(answered) >= 0.65 * len(compiled)  # the others are there to raise


@pytest.mark.parametrize("name", cases.CASES)
def test_operations_are_cpythons(name):
    stride, bits = 3 if name in SLOW_TO_COMPILE else 1, 128 if name == "long ints" else 64
    check(name, 50, stride, bits=bits, optimise=name in ("words", "long ints"))


@pytest.mark.slow
@pytest.mark.parametrize("bits", [64, 128])
@pytest.mark.parametrize("name", cases.CASES)
def test_so_they_are_when_optimised(name, bits):
    check(name, 500, bits=128 if name == "long ints" else bits, optimise=True)
