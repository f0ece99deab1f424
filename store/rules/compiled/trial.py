"""The compiled class beside the interpreted one: on the sample, and where a kernel stopped."""

from typing import Any

from ...compiler.errors import Cause, Fault
from ...errors import Error, FalseRulesError, GameError
from ...values import ONGOING, Array, states_to_bytes
from ..plain.interpreter import Interpreter
from ..plain.naming import any_name
from ..plain.notation import literal
from .machine import Machine
from .widening import Growth, OutgrownError

_ADVICE = (
    "If its result does not hang on the order of a set, or on what changes between calls, this is "
    "a fault in negastore. Remove the decorator."
)


def compare(plain: Interpreter, machine: Machine, rows: Array) -> None:
    """Raise a `FalseRulesError` unless the two agree on a row. A kernel's stop passes through."""
    [position], [value] = plain.unpack(machine.states(rows)), machine.values(rows).tolist()
    [stored] = states_to_bytes(machine.identify(rows.copy(), 0)[1])
    steps, claims = [], plain.has_bounds and value == ONGOING
    bounds = tuple(machine.bounds(rows)[0].tolist()) if claims else None
    if value == ONGOING:
        found = machine.children(rows)
        (moves, places), values = machine.moves(rows, found), machine.values(found.rows).tolist()
        children = states_to_bytes(machine.states(found.rows))
        steps = list(
            zip(
                [moves[at] for at in places],
                children,
                found.same_player.tolist(),
                values,
                strict=True,
            )
        )
    try:
        _agree_on_value(plain, position, value)
        _agree(plain, position, "symmetries", stored, plain.stored(position))
        if plain.has_tier and steps:
            _agree(plain, position, "tier", machine.tiers(rows).item(), plain.tier(position))
        _agree(plain, position, "bounds", bounds, bounds and plain.bounds(position))
        legal = plain.legal(position) if steps else []
        names = [sorted(map(any_name, some)) for some in ([step[0] for step in steps], legal)]
        _agree(plain, position, "moves", *(f"[{', '.join(some)}]" for some in names))
        for move, packing, again, value in steps:
            child, same_player = plain.play(position, move)
            _agree(plain, position, "play", packing, plain.pack(child))
            _agree(plain, position, "same_player", again, same_player)
            _agree_on_value(plain, child, value)
    except FalseRulesError:
        raise
    except GameError as error:
        raise FalseRulesError(str(error)) from error


def explain(plain: Interpreter, machine: Machine, fault: Fault, state: Array) -> Error:
    """Python tries the position again, unless it too would take all the memory."""
    [position] = plain.unpack(state[None])
    limit = GameError(f"The game's code failed at position {plain.describe(position)}:\n{fault}")
    if fault.cause is Cause.NARROW:
        return OutgrownError(Growth(bits=machine.growth.bits + 64))
    if fault.cause not in (Cause.ERROR, Cause.MISFIT, Cause.DEPTH):
        return limit
    try:
        plain.stored(position)
        if plain.value(position) == ONGOING:
            for _, move in plain.moves(position):
                plain.pack(plain.play(position, move)[0])
            plain.guess(position)
            plain.tier(position)
            if plain.has_bounds:
                plain.bounds(position)
    except GameError as found:
        return found
    if fault.cause is Cause.DEPTH:
        return limit
    if (
        fault.cause is Cause.MISFIT
        and (packing := plain.pack(position)) not in machine.growth.witnesses
    ):
        return OutgrownError(Growth((packing,)))
    return GameError(
        f"At position {plain.describe(position)}, the class fails when compiled, though not in "
        f"Python. {_ADVICE}"
    )


def _agree_on_value(plain: Interpreter, position: Any, compiled: int) -> None:
    results = [None if value == ONGOING else value for value in (compiled, plain.value(position))]
    _agree(plain, position, "value", *results)


def _agree(plain: Interpreter, position: Any, method: str, compiled: Any, interpreted: Any) -> None:
    if compiled != interpreted:
        first, second = (
            literal(plain.packer.unpack(result)) if isinstance(result, bytes) else result
            for result in (compiled, interpreted)
        )
        raise FalseRulesError.because(
            f"At position {plain.describe(position)}, {method} gives {first} when compiled, but "
            f"{second} in Python. {_ADVICE}"
        )
