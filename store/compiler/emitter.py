"""The state of one pass: the LLVM text so far, and where in the Python code it has got to."""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from .errors import Cause, Fault, Line, Obstacle
from .facts import Facts
from .source import Sources
from .types import Value, const

Result = TypeVar("Result")

FAULTED = 0x7FF8 << 48
"""An entry that stops gives this plus its fault's number. As a double, it is a NaN."""


class Dead(Exception):
    """No code can follow on this path."""


@dataclass(eq=False)
class Block:
    name: str
    lines: list[str] = field(default_factory=list)
    dropped: bool = False


@dataclass(eq=False)
class Function:
    blocks: list[Block] = field(default_factory=list)
    allocas: list[str] = field(default_factory=list)
    exits: set[int] = field(default_factory=set)
    """The faults that it can stop with."""
    recursive: bool = False
    allocates: bool = False
    changed: list[Any] = field(default_factory=list)
    """The types of the lists that it changes."""


@dataclass(eq=False)
class Scope:
    """One inlined call of a function, or one run of a comprehension."""

    node: Any
    function: Any
    """The live function whose text it is part of, which has the globals."""
    names: frozenset[str]
    parent: "Scope | None"
    caller: "Scope | None"
    number: int
    path: int
    library: bool
    file: str = ""
    any_order: bool = False
    """Whether its results may follow the order of a set."""
    returned: Any = None
    consumer: Callable[[Value], None] | None = None
    loops: list[Any] = field(default_factory=list)
    """The labels for `break` and `continue`."""


Variable = tuple[Scope, str]
Variables = dict[Variable, Value]


class Emitter(ABC):
    def __init__(self, facts: Facts, sources: Sources, faults: list[Fault], *, bits: int) -> None:
        self.facts, self.sources, self.faults, self.bits = facts, sources, faults, bits
        self.globals: dict[str, str] = {}
        self.constants: dict[Hashable, Any] = {}
        self.definitions: list[str] = []
        self.obstacles: list[Obstacle] = []
        self.conditions: dict[str, str] = {}
        """For a bool's slot, the bit that it was made from."""
        self.births: dict[str, int] = {}
        """For the slot of a new list, when it was made."""
        self.fresh = itertools.count(1).__next__
        self.size = 0
        self.function = Function()
        self.block = Block("")
        self.variables: Variables = {}
        self.scope: Any = None
        self.loops: tuple[Any, ...] = ()
        """Those that are not unrolled, from the outermost."""
        self.once = 0
        """How many of them keep nothing that is allocated from here on."""
        self.manner: Hashable = None
        """That of the change in hand, if the order of such changes does not matter: see `order`."""
        self.rough = False
        """Whether the last digits of floats may differ from Python's."""
        self.outlined: dict[Any, Any] = {}
        self.path = 0
        """Stands for the calls, and the turns of unrolled loops, that lead here."""
        self.node: Any = None
        self.place = ("", 0)
        """The file and line of the user's code."""

    @abstractmethod
    def invoke(self, function: Value, arguments: list[Value], named: dict[str, Value]) -> Value:
        """Emit a call of anything that can be called."""

    @abstractmethod
    def resume(self, generator: Value, consumer: Callable[[Value], None]) -> None:
        """Emit a generator's code, with the consumer's in place of each `yield`."""

    def call(self, function: Any, *arguments: Value) -> Value:
        return self.invoke(const(function), list(arguments), {})

    def op(self, text: str) -> str:
        name = f"%v{self.fresh()}"
        self.size += 1
        self.block.lines.append(f"{name} = {text}")
        return name

    def do(self, text: str) -> None:
        self.size += 1
        self.block.lines.append(text)

    def new_block(self) -> Block:
        self.function.blocks.append(block := Block(f"b{self.fresh()}"))
        return block

    def go(self, block: Block) -> None:
        """End the block in hand, and go on in another."""
        self.block.lines.append(f"br label %{block.name}")
        self.block = block

    def fork(self, condition: str, *, likely: bool = False) -> tuple[Block, Block]:
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label %{yes.name}, label %{no.name}{', !prof !0' * likely}")
        return yes, no

    def switch(self, index: str, count: int) -> list[Block]:
        blocks = [self.new_block() for _ in range(count)]
        cases = " ".join(f"i64 {at}, label %{block.name}" for at, block in enumerate(blocks[:-1]))
        self.do(f"switch i64 {index}, label %{blocks[-1].name} [{cases}]")
        return blocks

    def follows(self, earlier: Block) -> bool:
        """Whether a path leads from a block to the one in hand."""
        blocks = {block.name: block for block in self.function.blocks}
        reached = [earlier.name]
        for name in reached:
            last = blocks.pop(name).lines[-1:] if name in blocks else []
            reached += re.findall(r"label %(\w+)", "".join(last))
        return self.block.name in reached

    def local(self, size: int) -> str:
        """The address of so many bytes in the function's frame."""
        name = f"%v{self.fresh()}"
        self.function.allocas.append(f"{name} = alloca [{size} x i8], align 8")
        return name

    def data(self, text: str) -> str:
        """The address of a constant."""
        return self.globals.setdefault(text, f"@g{len(self.globals)}")

    def both(self, a: str, b: str) -> str:
        if "false" in (a, b):
            return "false"
        return b if a == "true" else a if b == "true" else self.op(f"and i1 {a}, {b}")

    def negated(self, a: str) -> str:
        return {"true": "false", "false": "true"}.get(a) or self.op(f"xor i1 {a}, true")

    def either(self, a: str, b: str) -> str:
        if "true" in (a, b):
            return "true"
        return b if a == "false" else a if b == "false" else self.op(f"or i1 {a}, {b}")

    @property
    def line(self) -> Line | None:
        return Line(*self.place, self.sources.line(*self.place)) if self.place[1] else None

    def _exit(self, cause: Cause) -> str:
        fault = Fault(cause, None if cause in (Cause.ERROR, Cause.MISFIT) else self.line)
        if fault not in self.faults:
            self.faults.append(fault)
        self.function.exits.add(number := self.faults.index(fault))
        return f"%fault{number}"

    def stop(self, cause: Cause = Cause.ERROR) -> NoReturn:
        self.do(f"br label {self._exit(cause)}")
        raise Dead

    def require(self, condition: str, cause: Cause = Cause.ERROR) -> None:
        if condition == "false":
            self.stop(cause)
        if condition != "true":
            rest = self.new_block()
            self.do(f"br i1 {condition}, label %{rest.name}, label {self._exit(cause)}, !prof !0")
            self.block = rest

    def here(self, *more: Hashable) -> int:
        """A number for this place and path, which is the same in every pass."""
        key = self.path, self.node, *more
        return int(self.facts.at.setdefault(key, len(self.facts.at) + 1))

    def along(self, step: Hashable, emit: Callable[..., Result], *arguments: Any) -> Result:
        """Emit one of several copies of the same code, with facts of its own."""
        before = self.path, self.node
        self.path = self.here(step)
        try:
            return emit(*arguments)
        finally:
            self.path, self.node = before

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back all that is emitted from now on."""
        start, function, variables = self.block, self.function, dict(self.variables)
        lines, blocks, size = len(start.lines), len(function.blocks), self.size
        obstacles, definitions = len(self.obstacles), len(self.definitions)
        allocas, node, place = len(function.allocas), self.node, self.place
        self.go(self.new_block())

        def undo() -> None:
            for block in function.blocks[blocks:]:
                block.dropped = True
            del start.lines[lines:], function.blocks[blocks:], function.allocas[allocas:]
            del self.obstacles[obstacles:], self.definitions[definitions:]
            self.block, self.variables, self.size = start, dict(variables), size
            self.node, self.place = node, place
            self.go(self.new_block())

        return undo

    @contextmanager
    def within(self, **state: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def give(self, result: str) -> None:
        self.do(f"store i64 {result}, ptr %status")
        self.do("br label %leave")

    def define(self, head: str, leave: str = "") -> None:
        """Finish the function in hand. `leave` is the text that runs as it returns."""
        function = self.function
        lines = [f"define {head} nounwind {{", "%status = alloca i64", *function.allocas]
        lines.append(f"br label %{function.blocks[0].name}")
        for block in function.blocks:
            lines += [f"{block.name}:", *block.lines]
        for number in sorted(function.exits):
            store = f"store i64 {FAULTED + number}, ptr %status"
            lines += [f"fault{number}:", store, "br label %leave"]
        lines += ["leave:", leave, "%result = load i64, ptr %status", "ret i64 %result", "}"]
        self.definitions.append("\n".join(lines))
