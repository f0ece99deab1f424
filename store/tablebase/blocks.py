"""A tablebase's blocks as bytes. `docs/tablebase-format.md` has the format.

Whatever decodes raises one of `DAMAGE` for damage.
"""

import json
import sys
import zlib
from typing import NamedTuple

import numpy as np

from ..values import Array, swapped, trimmed
from .outcomes import OUTCOME

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = zlib.error, zstd.ZstdError, ValueError, TypeError, LookupError
DIRECTORY = 0
MOST_POSITIONS, MOST_BYTES = 1 << 14, 1 << 19
"""In a block. Larger ones are a little smaller in all, and slower to look a position up in."""
OF_TIERS, BY_CHANGES, BY_GAPS, FIRST_FORMAT = 1, 2, 3, 0x78
"""A block's first byte."""
LARGE_GAP = 255
LEVEL = 5


class Block(NamedTuple):
    states: Array
    codes: Array


class Directory(NamedTuple):
    tiering: str
    """The name of the game's `Tiers`, or empty if it had none."""
    tiers: dict[int, int]
    """The number of each one's index: a block with the first state and the count of each block."""
    palette: Array

    @property
    def first_format(self) -> bool:
        """Whether it is from release 1.1.0: one tier, with states in the stored orientation."""
        return self.tiers.get(0) == DIRECTORY


def as_text(states: Array, words: int | None = None) -> Array:
    """Byte strings that compare as the states do, or as their first words do."""
    rows = np.ascontiguousarray(states[:, :words], "<u8")
    return rows.view(f"S{8 * rows.shape[1]}").ravel()


def encode(block: Block) -> bytes:
    states, count = trimmed(block.states), np.array([len(block.codes)], "<u4")
    kind, parts = (BY_GAPS, _gaps) if states.shape[1] == 1 else (BY_CHANGES, _changes)
    codes = _compressed([count, *_planes(block.codes)])
    return bytes([kind]) + codes + _compressed(parts(states))


def decode(data: bytes) -> Block:
    if data[0] == FIRST_FORMAT:
        states, rest = _from_changes(np.frombuffer(zlib.decompress(data), np.uint8))
        return Block(states, _from_planes(rest, len(states)))
    codes, after = _codes(data)
    raw = _inflated(after)[0]
    states = _from_gaps(raw, len(codes)) if data[0] == BY_GAPS else _from_changes(raw)[0]
    if len(states) != len(codes):
        raise ValueError
    return Block(states, codes)


def decode_codes(data: bytes) -> Array:
    return decode(data).codes if data[0] == FIRST_FORMAT else _codes(data)[0]


def encode_directory(directory: Directory) -> bytes:
    tiering, tiers, palette = directory
    outcomes = [outcome[:3] for outcome in palette.tolist()]
    fields = {"tiering": tiering, "tiers": sorted(tiers.items()), "palette": outcomes}
    text = json.dumps(fields, separators=(",", ":")).encode()
    return bytes([OF_TIERS]) + _compressed([np.frombuffer(text, np.uint8)])


def decode_directory(data: bytes) -> Directory:
    if data[0] == FIRST_FORMAT:
        return Directory("", {0: DIRECTORY}, _first_directory(data)[1])
    fields = json.loads(zstd.decompress(data[1:]))
    palette = np.array([(*outcome, 1) for outcome in fields["palette"]], OUTCOME)
    return Directory(fields["tiering"], dict(fields["tiers"]), palette)


def decode_index(data: bytes) -> Block:
    return _first_directory(data)[0] if data[0] == FIRST_FORMAT else decode(data)


def _first_directory(data: bytes) -> tuple[Block, Array]:
    firsts, rest = _from_changes(np.frombuffer(zlib.decompress(data), np.uint8))
    split = 4 * len(firsts)
    return Block(firsts, rest[:split].view("<u4")), rest[split:].view(OUTCOME)


def _compressed(parts: list[Array]) -> bytes:
    """A frame, in which each part gets Huffman codes of its own."""
    option = zstd.CompressionParameter
    stream = zstd.ZstdCompressor(options={option.compression_level: LEVEL, option.checksum_flag: 1})
    stream.set_pledged_input_size(sum(part.nbytes for part in parts))
    pieces = [stream.compress(part.tobytes(), stream.FLUSH_BLOCK) for part in parts[:-1]]
    return b"".join([*pieces, stream.compress(parts[-1].tobytes(), stream.FLUSH_FRAME)])


def _inflated(data: bytes) -> tuple[Array, bytes]:
    """The first frame, and what follows it."""
    raw = (stream := zstd.ZstdDecompressor()).decompress(data)
    if not stream.eof:
        raise ValueError
    return np.frombuffer(raw, np.uint8), stream.unused_data


def _codes(data: bytes) -> tuple[Array, bytes]:
    raw, after = _inflated(data[1:])
    return _from_planes(raw[4:], int(raw[:4].view("<u4")[0])), after


def _planes(numbers: Array) -> Array:
    narrow = numbers.astype(np.min_scalar_type(numbers.max(initial=0)).newbyteorder("<"))
    return narrow.view(np.uint8).reshape(len(narrow), narrow.itemsize).T


def _from_planes(raw: Array, count: int) -> Array:
    planes = np.ascontiguousarray(raw.reshape(-1, count).T)
    return planes.view(f"<u{planes.shape[1]}").ravel()


def _gaps(states: Array) -> list[Array]:
    gaps = np.diff(swapped(states[:, 0]))
    bits = int(np.bitwise_or.reduce(gaps)) or 1
    gaps >>= np.uint64(shift := (bits & -bits).bit_length() - 1)
    head = np.append(states[0].astype("<u8").view(np.uint8), np.uint8(shift))
    return [head, np.minimum(gaps, LARGE_GAP).astype(np.uint8), *_planes(gaps[gaps >= LARGE_GAP])]


def _from_gaps(raw: Array, count: int) -> Array:
    numbers = raw[8 : 8 + count].astype(np.uint64)
    if len(large := 1 + np.flatnonzero(raw[9 : 8 + count] == LARGE_GAP)):
        numbers[large] = _from_planes(raw[8 + count :], len(large))
    numbers <<= raw[8]
    numbers[0] = raw[:8].view(">u8")[0]
    return swapped(np.cumsum(numbers, out=numbers))[:, None]


def _changes(states: Array) -> list[Array]:
    rows = np.ascontiguousarray(states, "<u8").view(np.uint8)
    varying = np.bitwise_or.reduce(states ^ states[0]).astype("<u8").view(np.uint8) != 0
    head = [np.array(rows.shape, "<u4").view(np.uint8), np.packbits(varying), rows[0]]
    changing = rows.compress(varying, axis=1)
    return [np.concatenate(head), changing[1:] ^ changing[:-1]]


def _from_changes(raw: Array) -> tuple[Array, Array]:
    count, width = raw[:8].view("<u4").tolist()
    mask, first, rest = np.split(raw[8:], [width // 8, width // 8 + width])
    varying = np.flatnonzero(np.unpackbits(mask))
    changes, rest = np.split(rest, [len(varying) * (count - 1)])
    rows = np.zeros((count, width), np.uint8)
    rows[0], rows[1:, varying] = first, changes.reshape(count - 1, len(varying))
    return np.bitwise_xor.accumulate(rows.view("<u8")), rest
