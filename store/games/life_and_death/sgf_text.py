"""From an SGF file to sgfmill's trees, or to the place where it is broken."""

import bisect
import re
from typing import Any, TypeAlias

from sgfmill import sgf_grammar

from ...errors import InputError
from ...text import WESTERN, decode, read_bytes

Tree: TypeAlias = Any
"""sgfmill's `Coarse_game_tree`. Its values are UTF-8."""

MAX_BYTES = 4 * 2**20
MAX_NODES, MAX_VALUES = 250_000, 500_000
EAST_ASIAN = {
    "gb18030": rb"gb",
    "cp932": rb"s(hift.?)?-?jis|(cp|ms)932|windows-31j",
    "euc-jp": rb"euc.?jp",
    "cp949": rb"euc.?kr|ks.?c|cp949",
    "big5": rb"big.?5",
}
"""The code pages, and how `CA` names each. A short comment is often good text in several."""

_GAME = re.compile(rb"\(\s*;")
_STRAY = re.compile(rb"(?<![A-Za-z])(?:A[BWE]|PL|[BW])\[[\w:]{0,5}\]")
_UNFINISHED = "unexpected end of SGF data"
"""sgfmill also says this of what it cannot tokenise."""


def read(path: str) -> str:
    name, data = read_bytes(path, MAX_BYTES)
    named = [page for page, ca in EAST_ASIAN.items() if re.search(rb"CA\[(?i:%s)" % ca, data)]
    return decode(data, name, (*WESTERN, *(named or EAST_ASIAN)))


def parse(text: str) -> list[Tree]:
    """The games of a collection."""
    data, trees, end = text.encode(errors="replace"), [], 0
    if max(data.count(b";"), data.count(b"(")) > MAX_NODES or data.count(b"[") > MAX_VALUES:
        raise InputError(
            f"It has more than {MAX_NODES:,} nodes or {MAX_VALUES:,} values, which is the limit. "
            "Split it, or remove variations."
        )
    while True:
        game = _GAME.search(data, end)
        # sgfmill skips what lies between games, which is also where a stray `])` leaves the rest.
        if stray := _STRAY.search(data, end, game.start() if game else len(data)):
            raise _broken(data, stray.start(), "a property outside any '(;' and its ')'")
        if game is None:
            break
        end = sgf_grammar.tokenise(data, game.start())[1]
        try:
            trees.append(sgf_grammar.parse_sgf_game(data[game.start() : end]))
        except ValueError as error:
            raise _placed(data, game.start(), end, str(error)) from error
    if not trees:
        raise InputError("It is not an SGF file: nothing in it starts with '(;'.")
    return trees


def _placed(data: bytes, start: int, end: int, cause: str) -> InputError:
    """sgfmill does not say where, so this finds the shortest part that has the same fault."""

    def has_fault(last: int) -> bool:
        try:
            sgf_grammar.parse_sgf_game(data[start : last + 1])
        except ValueError as error:
            return str(error) == cause
        return False

    if cause != _UNFINISHED:
        return _broken(data, bisect.bisect(range(end), False, lo=start, key=has_fault), cause)
    if rest := data[end:].lstrip():
        cause = r"text outside square brackets, where a ] inside them must be written \]"
        return _broken(data, len(data) - len(rest), "a missing ]" if rest[:1] == b"[" else cause)
    return _broken(data, end, "the file ends before its last )")


def _broken(data: bytes, place: int, cause: str) -> InputError:
    *lines, before = data[:place].decode(errors="replace").split("\n")
    after = data[place : place + 80].decode(errors="ignore").partition("\n")[0]
    return InputError(
        f"Its SGF is broken at line {len(lines) + 1}, column {len(before) + 1}, in "
        f"{before[-20:] + after[:10]!r}: {cause}. Mend it there, or save it again from a Go editor."
    )
