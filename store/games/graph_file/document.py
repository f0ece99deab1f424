"""Reading a graph file: JSON with a `root`, `moves` and `values`."""

import graphlib
import json
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn

from ...errors import InputError
from ...values import MAX_VALUE

MAX_NAME = 1000

_FIELDS = ("root", "moves", "values", "max_value", "same_player")
_REMARKS = ("$schema", "comment", "description", "name", "title")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{},]|[^][{},:\s"]+')
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class GraphFile:
    """A checked graph, the same however its file was ordered."""

    root: str
    moves: dict[str, list[str]]
    """Each node's children, sorted."""
    values: dict[str, int]
    max_value: int | None
    same_player: list[tuple[str, str]]

    def to_json(self) -> str:
        return json.dumps(vars(self), sort_keys=True, separators=(",", ":"))

    def has_loops(self) -> bool:
        try:
            graphlib.TopologicalSorter(self.moves).prepare()
        except graphlib.CycleError:
            return True
        return False


class _Number(str):
    """A JSON number as it was written, since it may be a name."""

    __slots__ = ()


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object's pairs, with any duplicates."""


def composed(name: str) -> str:
    """One spelling for an accented letter, which some systems save as two characters."""
    return unicodedata.normalize("NFC", str(name))


def read_graph(text: str, file: str) -> GraphFile:
    """Raises an `InputError` with the place of the first fault."""
    return _Reader(text, file).graph()


@dataclass
class _Reader:
    text: str
    file: str

    def graph(self) -> GraphFile:
        fields = self.object(self.document(), ())
        for field in fields:
            if field not in _FIELDS and field not in _REMARKS and not field.startswith("_"):
                self.fail((field,), f"this is not one of {', '.join(_FIELDS)}")
        fields = {field: value for field, value in fields.items() if value is not None}
        if "root" not in fields:
            self.fail((), 'there is no "root". Name the node that the game starts in')
        max_value = None
        if "max_value" in fields:
            max_value = self.integer(fields["max_value"], ("max_value",), 1, MAX_VALUE)
        values = self.values(fields.get("values", _Object()), max_value or MAX_VALUE)
        moves = self.moves(fields.get("moves", _Object()), values)
        root = self.name(fields["root"], ("root",))
        if root not in moves and root not in values:
            self.missing(("root",), root)
        same_player = self.same_player(fields.get("same_player", []), moves)
        return GraphFile(root, moves, values, max_value, same_player)

    def document(self) -> Any:
        try:
            return json.loads(
                self.text, object_pairs_hook=_Object, parse_int=_Number, parse_float=_Number
            )
        except json.JSONDecodeError as error:
            raise InputError(
                f"{self.file}, line {error.lineno}, column {error.colno}: "
                f"this is not valid JSON ({error.msg.removesuffix(' at')})."
            ) from error
        except RecursionError:
            raise InputError(f"{self.file} is nested deeper than can be read.") from None

    def values(self, given: Any, limit: int) -> dict[str, int]:
        return {
            self.name(name, ("values", name)): self.integer(value, ("values", name), -limit, limit)
            for name, value in self.object(given, ("values",)).items()
        }

    def moves(self, given: Any, values: dict[str, int]) -> dict[str, list[str]]:
        lists = self.object(given, ("moves",))
        moves = {}
        for name, children in lists.items():
            place = ("moves", name)
            self.name(name, place)
            if not isinstance(children, list):
                self.fail(place, 'write a list of nodes, such as ["A", "B"]')
            if children and name in values:
                self.fail(place, f"the node {name!r} has both moves and a value. Remove one")
            if children:
                moves[name] = self.children(children, place, lists, values)
            elif name not in values:
                self.fail(place, f"the node {name!r} has neither moves nor a value. Give it one")
        return moves

    def children(
        self, given: list[Any], place: Place, lists: dict[str, Any], values: dict[str, int]
    ) -> list[str]:
        names: set[str] = set()
        for index, child in enumerate(given):
            # Most names need no check of their own, since they equal a key that gets one.
            if not isinstance(child, str) or (child not in lists and child not in values):
                child = self.name(child, (*place, index))
                if child not in lists and child not in values:
                    self.missing((*place, index), child)
            if child in names:
                self.fail((*place, index), f"the move to {child!r} is listed twice")
            names.add(str(child))
        return sorted(names)

    def same_player(self, given: Any, moves: dict[str, list[str]]) -> list[tuple[str, str]]:
        if not isinstance(given, list):
            self.fail(("same_player",), 'write a list of moves, such as [["A", "B"]]')
        edges = {(name, child) for name in moves for child in moves[name]} if given else set()
        pairs = set()
        for index, pair in enumerate(given):
            place = ("same_player", index)
            if not isinstance(pair, list) or len(pair) != 2:
                self.fail(place, 'write a node and its child, such as ["A", "B"]')
            parent, child = self.name(pair[0], (*place, 0)), self.name(pair[1], (*place, 1))
            if (parent, child) not in edges:
                self.fail(place, f"there is no move from {parent!r} to {child!r}")
            pairs.add((parent, child))
        return sorted(pairs)

    def object(self, given: Any, place: Place) -> dict[str, Any]:
        if not isinstance(given, _Object):
            self.fail(place, "write a JSON object, in braces")
        members: dict[str, Any] = {}
        for written, value in given:
            key = composed(written)
            if key in members:
                self.fail((*place, key), f"the key {key!r} is given twice. Remove one")
            members[key] = value
        return members

    def name(self, given: Any, place: Place) -> str:
        if not isinstance(given, str):
            self.fail(place, "a node's name must be a string or a number")
        if not 0 < len(given) <= MAX_NAME:
            self.fail(place, f"a node's name must have 1 to {MAX_NAME} characters")
        if given != given.strip() or _UNPRINTABLE.search(given):
            self.fail(place, "a node's name cannot hold control characters or end with spaces")
        return composed(given)

    def integer(self, given: Any, place: Place, least: int, greatest: int) -> int:
        try:
            number = Decimal(given) if isinstance(given, _Number) else None
        except InvalidOperation:
            number = None
        if number is None or not least <= number <= greatest or number != int(number):
            shown = ", without quotes" if isinstance(given, str) else ""
            shown = f", not {given[:40]}" if isinstance(given, _Number) else shown
            self.fail(place, f"write a whole number from {least} to {greatest}{shown}")
        return int(number)

    def missing(self, place: Place, name: str) -> NoReturn:
        self.fail(place, f'the node {name!r} is missing. Add it to "moves" or to "values"')

    def fail(self, place: Place, problem: str) -> NoReturn:
        if not place:
            raise InputError(f"{self.file}: {problem}.")
        field, *steps = (repr(step)[:60] for step in place)
        path = field.strip("'") + "".join(f"[{step}]" for step in steps)
        raise InputError(f"{self.file}, line {_line(self.text, place)}, {path}: {problem}.")


def _line(text: str, place: Place) -> int:
    """The line of the last value at a place in valid JSON, which `json` does not keep."""
    path: list[str | int | None] = []  # None while an object waits for a key
    wanted, offset = list(place), 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in "]}":
            path.pop()
        elif token == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
        elif path and path[-1] is None:
            path[-1] = composed(json.loads(token) if "\\" in token else token[1:-1])
        else:
            if path == wanted:
                offset = match.start()
            if token in "[{":
                path.append(0 if token == "[" else None)
    return text.count("\n", 0, offset) + 1
