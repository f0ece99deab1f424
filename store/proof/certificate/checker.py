"""Check a negastore certificate: a proof of a position's value, with endless play as a draw.

The certificate has only the prover's moves. Every reply is played here, by the class that you name.
Exits with 0 if the proof holds, 1 if it does not, and 2 for bad arguments.
"""

import argparse
import dataclasses
import enum
import gzip
import hashlib
import json
import struct
import sys
import time
import traceback
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

MAX_HEADER, MAX_POSITIONS = 1 << 24, 50_000_000
FIELDS = {"game": str, "options": dict, "value": int, "trusts": list, "positions": int}
CONTAINERS: dict[str, Any] = {"frozenset": frozenset, "set": set, "list": list, "dict": dict}
DAMAGE = gzip.BadGzipFile, EOFError, zlib.error, json.JSONDecodeError, UnicodeDecodeError
CLASSES: dict[str, type] = {}


class Fault(Exception):
    """The certificate proves nothing."""


def need(condition: object, problem: str) -> None:
    if not condition:
        raise Fault(problem)


@cache
def head(tag: int, count: int) -> bytes:
    """A tag, and then a count in LEB128."""
    rest = bytes([count]) if count < 128 else head(count & 127 | 128, count >> 7)
    return bytes([tag]) + rest


class Memo(dict[Any, bytes]):
    """Codes, for values of one type or tuples of those: if they are equal, so are their codes."""

    def __missing__(self, value: Any) -> bytes:
        return self.setdefault(value, encode(value)) if len(self) < 4096 else encode(value)


MEMOS: dict[type, tuple[Memo, Memo]] = {kind: (Memo(), Memo()) for kind in (int, str, bool)}


def encode(value: Any) -> bytes:
    """A position's code. No code is the start of another."""
    kind: Any = type(value)
    if kind is tuple or kind is frozenset:
        if nested := (kinds := set(map(type, value))) == {tuple}:
            kinds = set(map(type, chain.from_iterable(value)))
        memos = len(kinds) == 1 and MEMOS.get(kinds.pop())
        codes = map(memos[nested].__getitem__ if memos else encode, value)
        tag, items = (8, codes) if kind is tuple else (9, sorted(codes))
        return head(tag, len(value)) + b"".join(items)
    if kind is str or kind is bytes:
        raw: bytes = value.encode("utf-8", "surrogatepass") if kind is str else value
        return head(6 if kind is str else 7, len(raw)) + raw
    if kind is int:
        if -16 <= value < 208:
            return bytes([value + 48])
        size = value.bit_length() // 8 + 1
        return head(4, size) + int.to_bytes(value, size, "little", signed=True)
    if value is None or kind is bool:
        return b"\1" if value is None else b"\3" if value else b"\2"
    if kind is float:
        return struct.pack("<Bd", 5, value + 0.0)
    if kind.__module__ == "numpy":
        need(value.dtype.kind in "iub" or not value.shape, f"{value.dtype} cannot be in a position")
        if kind.__name__ != "ndarray":
            return encode(value.item())
        value.flags.writeable = False  # so that it stays the position that it is now
        cells = encode(tuple(value.ravel().tolist())).removeprefix(head(8, value.size))
        return b"\14" + encode(value.dtype.str[1:]) + encode(value.shape) + cells
    need(CLASSES.setdefault(kind.__name__, kind) is kind, f"two classes are named {kind.__name__}")
    if isinstance(value, enum.Enum):
        flag = isinstance(value, enum.Flag)
        if not flag and kind not in MEMOS and len(set(kind)) == len(kind):
            MEMOS[kind] = Memo(), Memo()
        return b"\13" + encode(kind.__name__) + encode(value.value if flag else value.name)
    return b"\12" + encode(kind.__name__) + encode(tuple(getattr(value, f) for f in fields(kind)))


def fields(kind: Any) -> list[str]:
    if hasattr(kind, "__dataclass_params__") and kind.__dataclass_params__.frozen:
        return [field.name for field in dataclasses.fields(kind)]
    need(issubclass(kind, tuple) and hasattr(kind, "_fields"), f"{kind} cannot be in a position")
    return list(kind._fields)


def build(data: Any, classes: dict[str, Any]) -> Any:
    """The value for some JSON. Records are filled in, and no code of their classes is run."""
    if not isinstance(data, dict):
        return tuple(build(item, classes) for item in data) if isinstance(data, list) else data
    [(tag, inside)] = data.items()
    match tag, build(inside, classes):
        case _, tuple(items) if tag in CONTAINERS:
            return CONTAINERS[tag](items)
        case "bytes" | "path", str(text):
            return bytes.fromhex(text) if tag == "bytes" else Path(text)
        case "array", (str(dtype), tuple(shape), tuple(items)) if dtype[:1] in ("i", "u", "b"):
            return sys.modules["numpy"].array(items, dtype[:2]).reshape(shape)
        case "enum", (name, member) if issubclass(kind := classes[name], enum.Enum):
            return kind(member) if issubclass(kind, enum.Flag) else kind[member]
        case "record", (name, tuple(items)) if len(fields(kind := classes[name])) == len(items):
            if issubclass(kind, tuple):
                return tuple.__new__(kind, items)
            record = object.__new__(kind)
            for field, item in zip(fields(kind), items, strict=True):
                object.__setattr__(record, field, item)
            return record
    raise Fault(f"the header has a value that cannot be read: {data!a:.200}")


class Walk:
    """Follows strategies. A node is a position, and whether the prover moves there."""

    def __init__(self, game: Any, trusts: list[str], moves: Any, most: int) -> None:
        self.game, self.numbers, self.most, self.visited = game, moves, most, 0
        self.folds, self.trusts_bounds = "symmetries" in trusts, "bounds" in trusts
        self.same_player = getattr(game, "same_player", None)
        self.limit = getattr(game, "max_value", None) or float("inf")
        self.began, self.next_report = time.monotonic(), 1.0

    def prove(self, root: Any, ours: bool, target: int) -> None:
        """Show that the prover, who moves at the root if it is `ours`, gets at least `target`."""
        self.target = target
        self.safe: dict[bytes, bool] = {}  # for each node met: whether play may now stop there
        path = [(b"", iter(self.open_nodes([(root, ours)], False)))]
        while path:
            key, position, ours = next(path[-1][1], (b"", None, False))
            if not key:
                self.safe[path.pop()[0]] = True
            elif not self.safe.get(key):
                if key in self.safe:
                    raise Fault(f"a strategy that must win goes round a loop at {position!a}")
                self.safe[key] = target <= 0
                self.count()
                path.append((key, iter(self.open_nodes(self.children(position, ours), ours))))

    def children(self, position: Any, ours: bool) -> Iterator[tuple[Any, bool]]:
        if not (moves := list(self.game.moves(position))):
            raise Fault(f"there is neither a move nor a value at {position!a}")
        for move in moves:
            child = self.game.play(position, move)
            again = self.same_player is not None and bool(self.same_player(position, move, child))
            yield child, ours == again

    def open_nodes(self, children: Any, choosing: bool) -> list[tuple[bytes, Any, bool]]:
        """Those of a node's children that are left to visit: one at most, if the prover chooses."""
        found = {}
        for child, ours in children:
            if (value := self.game.value(child)) is not None:
                if isinstance(value, bool) or value % 1 or abs(int(value)) > self.limit:
                    raise Fault(f"the value {value!a} is not allowed, at {child!a}")
                settled = (int(value) if ours else -int(value)) >= self.target
                if not settled and not choosing:
                    raise Fault(f"the prover gets less than {self.target} at {child!a}")
            else:
                side = b"\1" if ours else b"\0"
                key, node = self.least(child, side) if self.folds else (encode(child) + side, child)
                settled = self.safe.get(key) or (self.trusts_bounds and self.bounded(node, ours))
                if not settled:
                    found[key] = key, node, ours
            if settled and choosing:
                return []
        nodes = sorted(found.values())  # by their keys, which differ
        return [nodes[self.read_number(len(nodes))]] if choosing else nodes

    def bounded(self, position: Any, ours: bool) -> bool:
        low, high = self.game.bounds(position)
        sure = float(low) if ours else -float(high)
        return sure >= self.target and (sure > 0 or not getattr(self.game, "loops", True))

    def least(self, position: Any, side: bytes) -> tuple[bytes, Any]:
        """Step to the least image until one recurs. The least of that cycle stands for them all."""
        steps: dict[bytes, Any] = {}
        while len(steps) <= 1000:
            images = {encode(image): image for image in self.game.symmetries(position)}
            images = images or {encode(position): position}
            code = min(images)
            key, position = code + side, images[code]
            if key in self.safe:
                return key, position
            if key in steps:
                key = min(list(steps)[list(steps).index(key) :])
                return key, steps[key]
            steps[key] = position
        raise Fault(f"symmetries leads to ever more positions from {position!a}")

    def read_number(self, choices: int) -> int:
        number = 0
        for shift in range(0, 35, 7):
            need(byte := self.numbers.read(1), "the moves end before the proof does")
            number += (byte[0] & 127) << shift
            if byte[0] < 128 and number < choices:
                return int(number)
            need(byte[0] >= 128, "a move is none of its position's")
        raise Fault("a move's number is too long")

    def count(self) -> None:
        self.visited += 1
        need(self.visited <= self.most, "the proof has more positions than its header says")
        if self.visited % 16 == 0 and (seconds := time.monotonic() - self.began) > self.next_report:
            self.next_report = seconds + min(1 + seconds / 2, 60)
            print(f"{seconds:.0f} s: {self.visited:,} of {self.most:,} positions", file=sys.stderr)


def check(file: Any, kind: type, max_positions: int = MAX_POSITIONS) -> dict[str, Any]:
    """If the claim is proved, return the header, with what was visited and trusted. Else raise."""
    with gzip.open(file) as stream:
        need((line := stream.readline(MAX_HEADER)).endswith(b"\n"), "the header is cut or too long")
        header: dict[str, Any] = json.loads(line)
        need(type(header) is dict and header.get("certificate") == 1, "its format is not 1")
        for field, wanted in FIELDS.items():
            need(type(header.get(field)) is wanted, f"the header has no proper {field}")
        value, trusts, most = header["value"], header["trusts"], header["positions"]
        need(set(trusts) <= {"symmetries", "bounds"}, "it trusts what this checker does not know")
        need(most <= max_positions, f"it has {most:,} positions, and --max-positions is lower")
        homes = [home for base in kind.__mro__ for home in (base, sys.modules[base.__module__])]
        known = [v for home in homes for v in vars(home).values()]
        known += [v for home in known if type(home) is ModuleType for v in vars(home).values()]
        classes = {v.__name__: v for v in reversed(known) if isinstance(v, type)}
        game = kind(**{name: build(data, classes) for name, data in header["options"].items()})
        CLASSES.clear()
        encode(start := game.start())
        root = build(header["root"], classes | CLASSES) if "root" in header else start
        walk = Walk(game, trusts, stream, most)
        need(abs(value) <= walk.limit, "its value is beyond max_value")
        for ours, target in (True, value), (False, -value):
            if target > -walk.limit:
                walk.prove(root, ours, target)
        need(not stream.read(1), "there are moves left after the proof")
    names = ["start", "moves", "play", "value", "same_player", "max_value", *trusts]
    trusted = [name for name in names + ["loops"] * walk.trusts_bounds if hasattr(game, name)]
    return header | {"positions": walk.visited, "trusted": trusted}


def load(path: Path, name: str) -> tuple[Any, str]:
    """A class, and the digest of its file. negastore's decorator changes no result."""
    stand_in, module, source = ModuleType("negastore"), ModuleType("the_game"), path.read_bytes()
    vars(stand_in).update(compiled=lambda kind: kind)
    sys.modules.update(negastore=stand_in, the_game=module)
    sys.path.append(str(path.resolve().parent))
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return getattr(module, name), hashlib.sha256(source).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("certificate", type=Path)
    parser.add_argument("game", metavar="GAME.py:Class")
    parser.add_argument("--max-positions", type=int, default=MAX_POSITIONS, metavar="N")
    given = parser.parse_args()
    path, _, name = given.game.rpartition(":")
    try:
        need(path, "write the game as FILE.py:Class")
        file, (kind, digest) = given.certificate.open("rb"), load(Path(path), name)
    except (Exception, SystemExit) as error:
        parser.error(f"{type(error).__name__}: {error}")
    try:
        header = check(file, kind, given.max_positions)
    except (Exception, SystemExit) as error:  # whether it is the file's or the game's
        where, line, *_ = traceback.extract_tb(error.__traceback__)[-1]
        cause = "the file is damaged" if isinstance(error, DAMAGE) else f"{where}, line {line}"
        print("NOT PROVED:", error if isinstance(error, Fault) else f"{cause}: {error!a:.200}")
        return 1
    root = json.dumps(header["root"]) if "root" in header else "the start"
    print(f"PROVED: the value is {header['value']} for the player to move.")
    print(f"Game: {name}, with the options {json.dumps(header['options'])}\nPosition: {root}")
    print(f"Trusted: {', '.join(header['trusted'])}")
    print(f"Rules: {path}, SHA-256 {digest}\nVisited: {header['positions']:,} positions")
    if header.get("sha256") not in (None, digest):
        print(f"Note: the certificate was made from another file, of {header['game']!a:.200}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
