"""Sorting without a branch: each key becomes one word, and its rank is the count of lesser ones.

That takes a square number of comparisons, but eight at a time. A short list, such as one of moves,
is sorted several times as fast as by any method whose branches the processor has to guess.
"""

from . import arithmetic, memory, sequences
from .domains import values_of
from .emitter import Emitter
from .registry import Primitive
from .runtime import MOST_RANKED
from .types import (
    NONE,
    Choice,
    Const,
    Float,
    Int,
    Pointer,
    Record,
    Seq,
    Value,
    is_tuple,
    record,
)  # fmt: skip

MOST_PARTS = 16
_WORD = Int(int, -(2**63), 2**63 - 1)


def _numbers(e: Emitter, key: Value) -> list[Value] | None:
    """Those that order a key, from the one that matters most."""
    kind = key.type
    if isinstance(kind, Float) or (isinstance(kind, Int) and kind.size == 8):
        return [key]
    if isinstance(kind, Const) and kind.cls in (int, bool, str):
        return []
    if isinstance(kind, Choice) and kind.cls is str:
        texts = values_of(kind)
        return [memory.look_up(e, key.slots[0], list(map(sorted(texts).index, texts)))]
    if not (isinstance(kind, Record | Seq) and is_tuple(kind.cls)):
        return None
    count = len(kind.items) if isinstance(kind, Record) else kind.length
    if kind.cls.__lt__ is not tuple.__lt__ or kind.cls.__eq__ is not tuple.__eq__:
        return None
    if count is None or count > MOST_PARTS:
        return None
    found: list[Value] = []
    for part in sequences.unpacked(e, key, count):
        if (more := _numbers(e, part)) is None:
            return None
        found += [number for number in more if not number.known]
    return found


def _shares(numbers: list[Value]) -> list[int]:
    """The bits of a word that each gets. Those that need few leave more for the others."""
    needs = [((number.type.count or 2**64) - 1).bit_length() for number in numbers]
    shares, left = list(needs), 64
    for done, at in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[at] = min(needs[at], left // (len(needs) - done))
        left -= shares[at]
    return shares


def _digit(e: Emitter, number: Value, bits: int) -> tuple[str, str]:
    """Whether a number has an unsigned form of so many bits that keeps its order, and that form."""
    kind, [slot] = number.type, number.slots
    if isinstance(kind, Int):
        low = kind.low if kind.count <= 2**bits else max(kind.low, -(2 ** (bits - 1)))
        digit = e.op(f"sub i64 {slot}, {low}")
        return "true" if kind.count <= 2**bits else e.op(f"icmp ult i64 {digit}, {2**bits}"), digit
    raw = e.op(f"bitcast double {e.op(f'fadd double {slot}, 0.0')} to i64")  # no -0.0
    lost = e.op(f"and i64 {raw}, {2 ** (64 - bits) - 1}")
    fits = e.both(e.op(f"fcmp ord double {slot}, 0.0"), e.op(f"icmp eq i64 {lost}, 0"))
    flipped = e.op(f"or i64 {e.op(f'ashr i64 {raw}, 63')}, {_WORD.low}")
    return fits, e.op(f"lshr i64 {e.op(f'xor i64 {raw}, {flipped}')}, {64 - bits}")


def _order_word(e: Emitter, key: Value) -> Value:
    """Whether a key fits a word, and an int that orders as it does. None if its kind never does."""
    if (numbers := _numbers(e, key)) is None or len(numbers) > MOST_PARTS:
        return NONE
    fits, word, numbers = "true", "0", [number for number in numbers if not number.known]
    for number, bits in zip(numbers, _shares(numbers), strict=True):
        inside, digit = _digit(e, number, bits)
        fits = e.both(fits, inside)
        word = digit if word == "0" else e.op(f"or i64 {e.op(f'shl i64 {word}, {bits}')}, {digit}")
    signed = Value(_WORD, e.op(f"xor i64 {word}, {_WORD.low}"))
    return record(tuple, [arithmetic.boolean(e, fits), signed])


order_word = Primitive(_order_word, splits=False)


@Primitive
def room_for_words(e: Emitter) -> Value:
    return Value(Pointer(), e.local(8 * MOST_RANKED))


@Primitive
def ranks(e: Emitter, words: Value, count: Value) -> Value:
    """The place of each of some words once they are sorted. Equal ones keep their order."""
    found, number = e.local(8 * MOST_RANKED), arithmetic.number(e, count)
    assert number is not None
    e.do(f"call void @rank(ptr {words.slots[0]}, i64 {number.slots[0]}, ptr {found})")
    return Value(Pointer(), found)
