"""The text of a position whose game has none of its own: Python's notation, read without `eval`."""

import ast
import enum
import re
import warnings
from typing import Any

import numpy as np

from .packing import MAX_BYTES, Packer, UnsupportedError, contents, field_names, frozen_array

MAX_LENGTH = 32 * MAX_BYTES
_DECIMAL_BITS = 2000
"""Python refuses to write much longer numbers in decimal."""
_LITERAL = re.compile(r"""['"(]""")
_DECIMAL = re.compile("[1-9][0-9]{0,99}")


class Notation:
    """If the start is a `str`, so presumably are the other positions, and they need no quotes."""

    def __init__(self, packer: Packer, start: object) -> None:
        self._packer = packer
        self.bare = type(start) is str

    def format(self, position: Any) -> str:
        if not self.bare:
            return literal(position)
        if type(position) is not str:
            return literal(position) if type(position) is tuple else f"({literal(position)})"
        plain = position and position.isprintable() and position == position.strip()
        return position if plain and not _LITERAL.match(position) else repr(position)

    def parse(self, text: str) -> Any:
        """Raises `ValueError` with the cause."""
        text = text.strip()
        if self.bare and not _LITERAL.match(text):
            return text
        if _DECIMAL.fullmatch(text):  # the commonest kind needs no syntax tree
            return int(text)
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is longer than the limit of {MAX_LENGTH} characters")
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._value(ast.parse(text, mode="eval").body)
        except (UnsupportedError, OverflowError) as error:
            raise ValueError(error) from error
        except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, MemoryError) as error:
            raise ValueError("it is not a Python value") from error

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(self._value, items))
            case ast.Set(items):
                return frozenset(map(self._value, items))
            case ast.Call(ast.Name("frozenset"), items, []):
                return frozenset(*map(self._value, items))
            case ast.Call(ast.Name("array"), [items], [ast.keyword("dtype", ast.Name(dtype))]):
                return frozen_array(self._value(items), dtype)
            case ast.Call(ast.Name(name), items, keywords):
                return self._record(name, items, keywords)
            case ast.Attribute(ast.Name(name), member):
                return self._packer.make(name, member)
        return ast.literal_eval(node)

    def _record(self, name: str, items: list[ast.expr], keywords: list[ast.keyword]) -> Any:
        values = [self._value(item) for item in items]
        kind = self._packer.classes.get(name)
        if kind is None or issubclass(kind, enum.Enum):
            return self._packer.make(name, values[0] if len(values) == 1 else None)
        named = {keyword.arg: self._value(keyword.value) for keyword in keywords}
        rest = field_names(kind)[len(values) :]
        if set(named) != set(rest):
            raise UnsupportedError(f"a {name} has the fields {', '.join(field_names(kind))}")
        return self._packer.make(name, (*values, *(named[field] for field in rest)))


def literal(value: Any) -> str:
    """An unpacked value as Python writes it, whatever its `__repr__` and the hash seed."""
    kind = type(value)
    if kind is tuple:
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if kind is frozenset:
        items = sorted(map(literal, value), key=lambda item: (len(item), item))
        return f"{{{', '.join(items)}}}" if items else "frozenset()"
    if kind is np.ndarray:
        return f"array({value.tolist()}, dtype={value.dtype.name})"
    if kind is int and value.bit_length() > _DECIMAL_BITS:
        return hex(value)
    if value is None or kind in (bool, int, float, str, bytes):
        return repr(value)
    inside = contents(value)
    if isinstance(inside, tuple):
        fields = zip(field_names(kind), map(literal, inside), strict=True)
        return f"{kind.__name__}({', '.join(map('='.join, fields))})"
    if isinstance(inside, str) and inside.isidentifier():
        return f"{kind.__name__}.{inside}"
    return f"{kind.__name__}({inside!r})"
