"""A certificate's file: gzip of a line of JSON, and then the prover's moves in LEB128."""

import enum
import gzip
import json
import math
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from ...errors import InputError
from ...rules.plain.packing import contents, head
from ...values import Array

FORMAT = 1
MAX_HEADER = 1 << 24
"""As in the checker."""


def checker() -> str:
    """The source of a program that checks certificates, and needs only the standard library."""
    return Path(__file__).with_name("checker.py").read_text(encoding="utf-8")


def as_data(value: Any) -> Any:
    """A position or an option as JSON. Raises `TypeError` for what the checker could not build."""
    kind = type(value)
    if isinstance(value, np.generic):
        return as_data(value.item())
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is tuple:
        return list(map(as_data, value))
    if kind is list or kind is dict:
        return {kind.__name__: as_data(tuple(value.items() if kind is dict else value))}
    if kind is frozenset or kind is set:
        return {kind.__name__: sorted(map(as_data, value), key=json.dumps)}
    if kind is bytes or isinstance(value, PurePath):
        return {"bytes": value.hex()} if kind is bytes else {"path": str(value)}
    if kind is np.ndarray and value.dtype.kind in "iub":
        return {"array": [value.dtype.str[1:], list(value.shape), value.ravel().tolist()]}
    if isinstance(value, enum.Enum):
        return {"enum": [kind.__name__, contents(value)]}
    if hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__"):
        return {"record": [kind.__name__, as_data(contents(value))]}
    raise TypeError(kind.__name__)


def header_line(fields: dict[str, Any]) -> bytes:
    line = json.dumps({"certificate": FORMAT} | fields).encode() + b"\n"
    if len(line) > MAX_HEADER:
        raise InputError(
            f"The game's options and the position take {len(line):,} bytes, and a certificate's "
            f"header holds at most {MAX_HEADER:,}."
        )
    return line


def write(path: Path, fields: dict[str, Any], numbers: Array) -> None:
    spelled = [head(0, number)[1:] for number in range(int(numbers.max(initial=0)) + 1)]
    moves = b"".join(map(spelled.__getitem__, numbers.data))
    path.write_bytes(gzip.compress(header_line(fields) + moves, mtime=0))
