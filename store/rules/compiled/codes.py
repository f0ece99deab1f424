"""Moves, which are ints or tuples of them, as the int32 codes that kernels pass around.

A move's ints share 30 bits equally, as signed numbers. A wide field keeps six bits for a shift, so
that a mask of a few cells fits wherever on a bitboard they lie. A move that does not fit has the
code `LISTED` plus its place in the position's `moves`.
"""

import functools
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...native.bits import untyped
from .checks import WORD, Checker
from .layout import LISTED

CODE_BITS = LISTED.bit_length() - 1
SHIFT_BITS = 6
WIDE = 15


def is_move(kind: Any) -> bool:
    leaves = list(_leaves(kind))
    ints = all(isinstance(leaf, types.Integer | types.Boolean) for leaf in leaves)
    return ints and 1 <= len(leaves) <= CODE_BITS


def _leaves(kind: Any) -> Iterator[Any]:
    if isinstance(kind, types.BaseTuple):
        for part in kind:
            yield from _leaves(part)
    else:
        yield kind


class Codes:
    """Those of the moves of one type."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._width = CODE_BITS // len(list(_leaves(kind)))
        self._shift_bits = SHIFT_BITS if self._width >= WIDE else 0
        self._digits = self._width - self._shift_bits
        self.move = functools.lru_cache(maxsize=2**14)(self._move)
        """`decode`, in Python."""
        self.encode = untyped(intrinsic)(
            lambda _, move, place: (types.int64(kind, types.int64), self._encode)
        )
        """`(move, place) -> code`, in compiled code."""
        self.decode = untyped(intrinsic)(lambda _, code: (kind(types.int64), self._decode))
        """`(code) -> move`, in compiled code, for a code below `LISTED`."""

    def _move(self, code: int) -> Any:
        fields = (code >> offset & 2**self._width - 1 for offset in self._offsets())

        def build(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return tuple.__new__(getattr(kind, "instance_class", tuple), map(build, kind))
            shift, digits = divmod(next(fields), 2**self._digits)
            number = (digits - (digits >> self._digits - 1 << self._digits)) << shift
            return bool(number) if isinstance(kind, types.Boolean) else number

        return build(self._kind)

    def _offsets(self) -> Iterator[int]:
        return iter(range(0, CODE_BITS, self._width))

    def _signed(self, builder: Any, word: Any) -> Any:
        """The low digits of a word, as a signed number."""
        spare = WORD(64 - self._digits)
        return builder.ashr(builder.shl(word, spare), spare)

    def _encode(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def numbers(kind: Any, value: Any) -> Iterator[Any]:
            if isinstance(kind, types.BaseTuple):
                for index, part in enumerate(kind):
                    yield from numbers(part, builder.extract_value(value, index))
            else:
                yield Checker(context, builder).cast(value, kind, types.int64)

        def fits(number: Any) -> Any:
            return builder.icmp_signed("==", self._signed(builder, number), number)

        code, all_fit = WORD(0), cgutils.true_bit
        for number, offset in zip(numbers(self._kind, arguments[0]), self._offsets(), strict=False):
            shift = WORD(0)
            if self._shift_bits:
                shift = builder.select(fits(number), shift, builder.cttz(number, cgutils.false_bit))
            digits = builder.ashr(number, shift)
            all_fit = builder.and_(all_fit, fits(digits))
            field = builder.and_(digits, WORD(2**self._digits - 1))
            field = builder.or_(field, builder.shl(shift, WORD(self._digits)))
            code = builder.or_(code, builder.shl(field, WORD(offset)))
        return builder.select(all_fit, code, builder.add(arguments[1], WORD(LISTED)))

    def _decode(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fields = (builder.lshr(arguments[0], WORD(offset)) for offset in self._offsets())

        def build(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, list(map(build, kind)))
            field = next(fields)
            shift = builder.lshr(field, WORD(self._digits))
            shift = builder.and_(shift, WORD(2**self._shift_bits - 1))
            number = builder.shl(self._signed(builder, field), shift)
            return context.cast(builder, number, types.int64, kind)

        return build(self._kind)
