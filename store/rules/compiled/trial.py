"""The compiled class beside the interpreted one: on the sample, and where a kernel failed."""

from typing import Any

from ...errors import FalseRulesError, GameError
from ...values import ONGOING, Array, states_to_bytes
from ..plain.interpreter import Interpreter
from ..plain.notation import literal
from ..user_code import own_traceback
from .layout import LISTED
from .machine import Children, Machine
from .refusals import Unsafe


def compare(plain: Interpreter, machine: Machine, state: Array) -> None:
    """Raise a `FalseRulesError` unless the two agree. A kernel's own exception passes through."""
    rows, fitting = machine.rows(state[None])
    if not fitting[0]:  # it is a child of one that does, and shows up as that
        return
    [position], [value] = plain.unpack(state[None]), machine.values(rows).tolist()
    [stored] = states_to_bytes(machine.identify(rows.copy(), 0)[1])
    found = machine.children(rows) if value == ONGOING else None
    values = machine.values(found.rows).tolist() if found else []
    try:
        _agree_on_value(plain, position, value)
        _agree(plain, position, "symmetries", stored, plain.stored(position))
        if found:
            _compare_moves(plain, machine, position, found, values)
    except FalseRulesError:
        raise
    except GameError as error:
        raise FalseRulesError(str(error)) from error


def explain(plain: Interpreter, machine: Machine, error: Exception) -> GameError:
    """Have Python try the row at which a kernel last raised, since its traceback has the line."""
    [position] = plain.unpack(machine.states(machine.params[None]))
    if isinstance(error, Unsafe):
        return GameError(f"The game's code failed at position {plain.describe(position)}:\n{error}")
    try:
        plain.stored(position)
        if plain.value(position) == ONGOING:
            for _, move in plain.moves(position):
                plain.play(position, move)
            plain.guess(position)
    except GameError as found:
        return found
    return plain.breach(
        position, f"the class fails when compiled, though not in Python: {own_traceback(error)}"
    )


def _compare_moves(
    plain: Interpreter, machine: Machine, position: Any, found: Children, values: list[int]
) -> None:
    legal, move_of = plain.legal(position), machine.program.codes.move
    _agree(plain, position, "moves", f"{len(values)} moves", f"{len(legal)} moves")
    children = states_to_bytes(machine.states(found.rows))
    steps = legal, found.codes.tolist(), children, found.same_player.tolist(), values
    for move, code, packing, again, value in zip(*steps, strict=True):
        if code < LISTED:
            _agree(plain, position, "moves", plain.pack(move_of(code)), plain.pack(move))
        child, same_player = plain.play(position, move)
        _agree(plain, position, "play", packing, plain.pack(child))
        _agree(plain, position, "same_player", again, same_player)
        _agree_on_value(plain, child, value)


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
            f"{second} in Python. Look for a variable or list that mixes bools, ints and floats, a "
            "loop over a set, list.sort() in place of sorted(), an array of another dtype than the "
            "start's, or sums of an array's small items, which wrap in Python: put int() around "
            "them. Mend that, or remove the decorator."
        )
