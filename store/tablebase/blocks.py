"""A tablebase's blocks as bytes.

Its positions are sorted by the bytes of their states. Blocks 1, 2, ... hold them in that order,
each with a *code*: the place of its outcome in the tablebase's palette. Block 0 is the directory.
Every block is a zlib stream, whose checksum shows damage, of these parts:

    positions   count and width, as uint32; a bit for each column of bytes, set if the rows differ
                in it; the first row; and each other row's bytes in those columns, XOR the last's
    a block     positions; then the first byte of every code, the second of every code, and so on
    directory   positions: each block's first; each block's count as uint32; the palette, as OUTCOME

Numbers are little-endian.
"""

import zlib
from typing import NamedTuple

import numpy as np

from ..values import Array
from .outcomes import OUTCOME

DIRECTORY = 0
MOST_POSITIONS, MOST_BYTES = 1 << 14, 1 << 19
"""In a block. Larger ones are a little smaller in all, and slower to look a position up in."""
LEVEL = 6


class Block(NamedTuple):
    states: Array
    codes: Array


class Directory(NamedTuple):
    firsts: Array
    counts: Array
    palette: Array


def as_text(states: Array, words: int | None = None) -> Array:
    """Byte strings that compare as the states do, or as their first words do."""
    rows = np.ascontiguousarray(states[:, :words], "<u8")
    return rows.view(f"S{8 * rows.shape[1]}").ravel()


def code_type(palette: int) -> np.dtype[np.unsignedinteger]:
    kind: np.dtype[np.unsignedinteger] = np.min_scalar_type(palette).newbyteorder("<")
    return kind


def encode(block: Block) -> bytes:
    planes = block.codes.view(np.uint8).reshape(len(block.codes), -1).T
    return _compressed([*_position_parts(block.states), *planes])


def decode(data: bytes) -> Block:
    """Raises `zlib.error` or `ValueError` for damage, as `decode_directory` does."""
    states, rest = _read_positions(data)
    planes = np.ascontiguousarray(rest.reshape(-1, len(states)).T)
    return Block(states, planes.view(f"<u{planes.shape[1]}").ravel())


def encode_directory(directory: Directory) -> bytes:
    counts = directory.counts.astype("<u4")
    return _compressed([*_position_parts(directory.firsts), counts, directory.palette])


def decode_directory(data: bytes) -> Directory:
    firsts, rest = _read_positions(data)
    split = 4 * len(firsts)
    return Directory(firsts, rest[:split].view("<u4"), rest[split:].view(OUTCOME))


def _compressed(parts: list[Array]) -> bytes:
    """Each part gets Huffman codes of its own."""
    stream, pieces = zlib.compressobj(LEVEL), []
    for part in parts:
        pieces += [stream.compress(part.tobytes()), stream.flush(zlib.Z_BLOCK)]
    return b"".join([*pieces, stream.flush()])


def _position_parts(states: Array) -> list[Array]:
    rows = np.ascontiguousarray(states, "<u8").view(np.uint8)
    varying = np.bitwise_or.reduce(states ^ states[0]).astype("<u8").view(np.uint8) != 0
    head = [np.array(rows.shape, "<u4").view(np.uint8), np.packbits(varying), rows[0]]
    changing = rows.compress(varying, axis=1)
    return [np.concatenate(head), changing[1:] ^ changing[:-1]]


def _read_positions(data: bytes) -> tuple[Array, Array]:
    raw = np.frombuffer(zlib.decompress(data), np.uint8)
    count, width = raw[:8].view("<u4").tolist()
    mask, first, rest = np.split(raw[8:], [width // 8, width // 8 + width])
    varying = np.flatnonzero(np.unpackbits(mask))
    changes, rest = np.split(rest, [len(varying) * (count - 1)])
    rows = np.zeros((count, width), np.uint8)
    rows[0], rows[1:, varying] = first, changes.reshape(count - 1, len(varying))
    return np.bitwise_xor.accumulate(rows.view("<u8")), rest
