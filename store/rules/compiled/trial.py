"""The compiled class beside the interpreted one: on seeded playouts, and where a kernel failed."""

from typing import Any

from ...errors import GameError
from ...values import ONGOING, Array, states_from_bytes, states_to_bytes
from ..plain.interpreter import Interpreter
from ..plain.notation import literal
from ..seeded import Dice
from ..user_code import own_traceback
from .layout import LISTED
from .machine import Machine
from .refusals import Unsafe

MOVES = 3000
"""The positions that are compared have about so many in all."""
PLIES = 100


def compare(plain: Interpreter, machine: Machine, seed: int) -> None:
    """Raise a `GameError` unless the two agree. A kernel's own exception passes through."""
    states = states_from_bytes(_playouts(plain, Dice(seed)))
    rows, fitting = machine.rows(states)
    # A position that does not fit is a child of one that does, and shows up as that.
    positions, rows = plain.unpack(states[fitting]), rows[fitting]
    values = machine.values(rows)
    stored = states_to_bytes(machine.identify(rows.copy(), seed)[1])
    for position, value, packing in zip(positions, values.tolist(), stored, strict=True):
        results = [None if found == ONGOING else found for found in (value, plain.value(position))]
        _agree(plain, position, "value", *results)
        _agree(plain, position, "symmetries", packing, plain.stored(position))
    _compare_moves(plain, machine, rows[values == ONGOING])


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


def _playouts(plain: Interpreter, dice: Dice) -> list[bytes]:
    found: dict[bytes, None] = {}
    left = MOVES
    while left > 0:
        position = plain.start
        for _ in range(PLIES):
            found[packing := plain.pack(position)] = None
            position, left = plain.packer.unpack(packing), left - 1
            if left < 0 or plain.value(position) != ONGOING:
                break
            moves = plain.moves(position)
            position, _ = plain.play(position, moves[dice.below(len(moves))][1])
            left -= len(moves)
    return list(found)


def _compare_moves(plain: Interpreter, machine: Machine, rows: Array) -> None:
    found, move_of = machine.children(rows), machine.program.codes.move
    children = states_to_bytes(machine.states(found.rows))
    steps = zip(found.codes.tolist(), children, found.same_player.tolist(), strict=True)
    for position, count in zip(plain.unpack(machine.states(rows)), found.counts, strict=True):
        legal = plain.legal(position)
        _agree(plain, position, "moves", f"{count} moves", f"{len(legal)} moves")
        for move, (code, packing, again) in zip(legal, steps, strict=False):
            if code < LISTED:
                _agree(plain, position, "moves", plain.pack(move_of(code)), plain.pack(move))
            child, same_player = plain.play(position, move)
            _agree(plain, position, "play", packing, plain.pack(child))
            _agree(plain, position, "same_player", again, same_player)


def _agree(plain: Interpreter, position: Any, method: str, compiled: Any, interpreted: Any) -> None:
    if compiled != interpreted:
        first, second = (
            literal(plain.packer.unpack(result)) if isinstance(result, bytes) else result
            for result in (compiled, interpreted)
        )
        raise plain.breach(
            position,
            f"{method} gives {first} when compiled, but {second} in Python. Look for a variable "
            "that holds both bools and ints, a loop over a set, list.sort() in place of sorted(), "
            "an array of another dtype than the start's, or sums of an array's small items, which "
            "wrap in Python: put int() around them",
        )
