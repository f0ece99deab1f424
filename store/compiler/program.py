"""From Python functions to the text of an LLVM module."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from . import arithmetic, library, runtime  # noqa: F401
from .emitter import Dead, Function
from .errors import Fault, Obstacle, Refusal, UncompilableError
from .facts import Facts
from .source import Sources
from .statements import Statements
from .types import Type, Value

MOST_PASSES = 40
FRAMES = 20_000
_lock = threading.Lock()


class Entry(NamedTuple):
    """A function that C can call. Its parameters are constants, `Pointer`s and 64-bit `Int`s.

    Its result is an int of 64 bits, or `FAULTED` plus the place of a fault.
    """

    function: Callable[..., Any]
    parameters: tuple[Type, ...]


def translate(entry: Entry, sources: Sources, faults: list[Fault], *, bits: int = 64) -> str:
    """A module that defines `entry`, whose faults are added to a list. Raises `UncompilableError`.

    Only what is made of larger ints may exceed `bits`, which is 64, 128 or 192.
    """
    facts = Facts()
    for facts.passes in range(MOST_PASSES):
        facts.rounds, facts.spoiled = facts.rounds + 1, False
        emitter = Statements(facts, sources, faults, bits=bits)
        with _lock, _interpreter_tuned():
            _emit(emitter, entry)
        if not facts.spoiled:
            break
    else:
        emitter.obstacles.append(Obstacle(None, "The types of the lists do not settle."))
    if emitter.obstacles:
        raise UncompilableError(list(dict.fromkeys(o for o in emitter.obstacles if o.reason)))
    data = [
        f"{name} = private unnamed_addr constant {text}, align 8"
        for text, name in emitter.globals.items()
    ]
    return runtime.completed("\n".join([*emitter.definitions, *data]))


def _emit(e: Statements, entry: Entry) -> None:
    values = [Value(kind, *(f"%v{e.fresh()}" for _ in kind.slots)) for kind in entry.parameters]
    e.function = Function()
    e.block = e.new_block()
    try:
        result = arithmetic.number(e, e.call(entry.function, *values))
        e.give(arithmetic.in_slot(e, result, "i64") if result else "0")
    except Dead:
        pass
    except Refusal as refusal:
        e.note(refusal)
    except RecursionError:
        e.note(Refusal("Calls are nested too deeply to be compiled."))
    if arena := e.function.allocates:
        e.function.allocas.append(runtime.OPEN_ARENA)
    listed = ", ".join(f"{value.type.slots[0]} {value.slots[0]}" for value in values if value.slots)
    e.define(f"i64 @entry({listed})", runtime.CLOSE_ARENA * arena)


@contextmanager
def _interpreter_tuned() -> Iterator[None]:
    """A pass nests calls deeply, and looking for garbage would take a sixth of its time."""
    frames, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(frames, FRAMES))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(frames)
        if collecting:
            gc.enable()
