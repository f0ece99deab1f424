"""Running an operation now, in Python, for every value that its operands can have."""

import itertools
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

from .domains import number_of, values_of
from .emitter import Emitter
from .memory import column, look_up
from .types import Const, Value, const, record

MOST_ENTRIES = 4096
HUGE = 10**6
_FAILED = object()
_QUIET = getattr, len, operator.getitem, operator.eq
"""The commonest, which need no care when all operands are constants."""


def _is_huge(operation: Any, operands: tuple[Any, ...]) -> bool:
    """Whether it might take the compiler's own memory or time."""
    if any(isinstance(one, range) and len(one[: HUGE + 1]) > HUGE for one in operands):
        return operation not in (len, operator.getitem, getattr)
    large = [isinstance(one, int) and abs(one) > HUGE for one in operands]
    if operation in (operator.lshift, operator.pow, pow):
        return len(large) == 2 and large[1]
    return operation is operator.mul and any(large) and any(hasattr(o, "__len__") for o in operands)


def tabulate(
    e: Emitter, operation: Callable[..., Any], arguments: list[Value], named: dict[str, Value],
    keeps: Callable[[Any], bool] = lambda result: True,
) -> Value | None:  # fmt: skip
    """None if there are too many values, or if a result is not one that it `keeps`."""
    operands = [*arguments, *named.values()]
    reads, quiet = e.sources.reads, operation in _QUIET
    if looks_up := operation in (getattr, hasattr):
        operation = reads.attribute if operation is getattr else reads.has_attribute
    if quiet and all(type(one.type) is Const for one in arguments) and not named:
        try:
            result = operation(*[one.type.value for one in arguments])
        except Exception:
            e.stop()
        return const(result) if keeps(result) else None
    counts = [operand.type.count for operand in operands]
    if None in counts or math.prod(counts) > MOST_ENTRIES:
        return None
    results = []
    with warnings.catch_warnings(action="ignore"):
        for row in itertools.product(*(values_of(operand.type) for operand in operands)):
            if _is_huge(operation, row):
                return None
            if not (looks_up or (operation is isinstance and e.scope.library)):
                reads.running(operation, row)
            try:
                keywords = dict(zip(named, row[len(arguments) :], strict=True))
                results.append(operation(*row[: len(arguments)], **keywords))
            except Exception:
                results.append(_FAILED)
            else:
                if not keeps(results[-1]):
                    return None
    sound = [result for result in results if result is not _FAILED]
    if not sound:
        e.stop()
    if len(results) == 1:
        return const(results[0])
    index = number_of(e, record(tuple, [operand for operand in operands if not operand.known]))
    if len(sound) < len(results):
        marks = [str(int(result is not _FAILED)) for result in results]
        e.require(e.op(f"icmp ne i64 {column(e, index, 'i64', marks)}, 0"))
    return look_up(e, index, [sound[0] if result is _FAILED else result for result in results])
