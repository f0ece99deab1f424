"""From the text of an SGF file, however it was written, to sgfmill's trees."""

import re
from typing import Any, TypeAlias

from sgfmill import sgf_grammar

from ...errors import InputError
from ...text import WESTERN

Tree: TypeAlias = Any
"""sgfmill's `Coarse_game_tree`. Its values are UTF-8."""

MAX_BYTES = 4 * 2**20
MAX_NESTING = 1000
ENCODINGS = (*WESTERN, "gb18030", "cp932", "cp949", "big5")

_START = re.compile(r"\(\s*+(?:;|[A-Za-z]{1,2}\s*+\[)")
_TOKEN = re.compile(
    r"(?P<value>\[(?:[^\\\]]++|\\.)*+\]?)|(?P<bare>\((?=\s*+[A-Za-z]++\s*+\[))"
    r"|(?P<name>[A-Za-z]++)|[()]",
    re.DOTALL,
)
# In East Asian code pages a character can end in the byte of `]` or `\`. Read in the wrong one, a
# comment runs on and swallows the next property, whose stones or move would be lost unseen.
_RUNS_ON = re.compile(r"[^\0-\x7f](?:\\\])?[\s;()]*+[A-Z]{1,2}\[[^][]*+\]\Z")


def parse(text: str) -> list[Tree]:
    """The games of a collection."""
    text = re.sub(r"[^\S\n]", " ", text)  # sgfmill knows no spaces but ASCII's
    start = _START.search(text)
    if start is None:
        raise InputError("It is not an SGF file: nothing in it starts with '(;'.")
    data = _mend(text[start.start() :]).encode(errors="replace")
    try:
        trees: list[Tree] = sgf_grammar.parse_sgf_collection(data)
    except ValueError as error:
        line = text.count("\n", 0, start.start()) + data.count(b"\n", 0, _broken_at(data)) + 1
        cause = str(error).rpartition(": ")[2]
        if cause.startswith("unexpected end"):  # sgfmill also says so of what it cannot tokenise
            cause = "text outside square brackets, or a missing ] or )"
        raise InputError(
            f"Its SGF is broken at or before line {line}: {cause}. "
            "Mend it there, or save it again from a Go editor."
        ) from error
    return trees


def _mend(text: str) -> str:
    """Supply a variation's missing `;`, and capitals for names like `ab`, which sgfmill drops."""
    depth = 0

    def mended(token: re.Match[str]) -> str:
        nonlocal depth
        if token["value"]:
            if _RUNS_ON.search(token[0]):
                raise InputError(
                    f"Its text {token[0][-30:]!r} runs into the next property, as happens when "
                    "a file's encoding cannot be told. Save it as UTF-8."
                )
            return token[0]
        if name := token["name"]:
            # Old files spell names out, as in `Black` and `AddWhite`; only the capitals count.
            return name.upper() if len(name) <= 2 else name
        depth = max(depth - 1, 0) if token[0] == ")" else depth + 1
        if depth > MAX_NESTING:
            raise InputError(f"Its variations nest more than {MAX_NESTING} deep. Remove them.")
        return "(;" if token["bare"] else token[0]

    return _TOKEN.sub(mended, text)


def _broken_at(data: bytes) -> int:
    """Where the tokens of the first game that cannot be parsed end."""
    start = 0
    while True:
        tokens, end = sgf_grammar.tokenise(data, start)
        try:
            sgf_grammar.parse_sgf_game(data[start:end])
        except ValueError:
            return int(end) if tokens else start
        start = end
