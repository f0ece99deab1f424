"""A class's layouts, and the LLVM text of its entries."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from ...compiler.disk import read, write
from ...compiler.errors import Fault, Obstacle, UncompilableError
from ...compiler.program import Entry, translate
from ...compiler.source import Sources
from ...compiler.types import Const, Int, Pointer
from ..plain.interpreter import Interpreter
from . import entries
from .fitting import Fitter
from .layouts import Number
from .samples import Samples
from .widening import Growth

_COUNT = Int(int, 0, 2**31)


class Program(NamedTuple):
    plan: entries.Plan
    growth: Growth
    texts: dict[str, str]
    """For each entry."""
    faults: list[Fault]


def translated(plain: Interpreter, growth: Growth, sources: Sources) -> Program:
    """Raises `UncompilableError`, with what is in the way of any entry."""
    samples = Samples(plain, growth.witnesses)
    move = Fitter(None).layout(samples.moves or [None], 0)
    position = Fitter(plain.packer).layout(samples.positions)
    plan = entries.Plan(plain.game, position, move, plain.limit, plain.extreme)
    digits = (*plan.position.digits(), *plan.move.digits())
    bits = max([growth.bits, *(n // 64 * 64 + 64 for n, one in digits if isinstance(one, Number))])
    kernel = Const(plan), Pointer(), _COUNT, Pointer()
    wanted = {
        "moves": (*kernel[:3], Pointer(32)),
        "play": kernel,
        "value": kernel,
        "estimate": kernel if plain.estimate else None,
        "canonical": kernel if plain.symmetric else None,
        "bounds": kernel if plain.has_bounds else None,
        "spell": kernel if plan.listed else None,
        "tier": kernel if plain.has_tier else None,
        "pack": (*kernel[:3], Pointer(8), _COUNT),
        "unpack": (*kernel[:3], Pointer(8), _COUNT),
    }
    program, obstacles = Program(plan, growth._replace(bits=bits), {}, []), set[Obstacle]()
    for name, parameters in wanted.items():
        if parameters:
            entry = Entry(getattr(entries, name), parameters)
            try:
                program.texts[name] = translate(
                    entry, sources, program.faults, bits=max(bits, 128 * ("pack" in name))
                )
            except UncompilableError as error:
                obstacles.update(error.obstacles)
    if obstacles:
        raise UncompilableError(sorted(obstacles, key=lambda one: (one.line or (), one.reason)))
    return program


def cache_folder() -> Path:
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(folder) / "negastore-games"
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "negastore"


def remember(path: Path, growth: Growth) -> None:
    write(path, json.dumps([[one.hex() for one in growth.witnesses], growth.bits]).encode())


def remembered(path: Path) -> Growth:
    witnesses, bits = json.loads(read(path) or "[[], 64]")
    return Growth(tuple(map(bytes.fromhex, witnesses)), bits)
