"""From the bytes of an SGF file, however it was saved, to sgfmill's trees."""

import codecs
import re
from typing import Any, TypeAlias

from sgfmill import sgf_grammar

from ...errors import InputError

Tree: TypeAlias = Any
"""sgfmill's `Coarse_game_tree`. Its values are UTF-8."""

MAX_BYTES = 4 * 2**20
MAX_NESTING = 1000
FIRST_IN_WORDS = {
    "B": re.compile(r"(?i)\bblack(?:'s)? (?:to \w+|first|turn|move)|[黑黒][先番]|흑선"),
    "W": re.compile(r"(?i)\bwhite(?:'s)? (?:to \w+|first|turn|move)|白[先番]|백선"),
}

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_LEGACY = ["gb18030", "cp932", "cp949", "big5", "latin-1"]
_DECLARED = re.compile(rb"CA\s*\[\s*([\w-]{1,30})\s*\]")
_START = re.compile(r"\(\s*+(?:;|[A-Za-z]{1,2}\s*+\[)")
_TOKEN = re.compile(
    r"(?P<value>\[(?:[^\\\]]++|\\.)*+\]?)|(?P<bare>\((?=\s*+[A-Za-z]++\s*+\[))"
    r"|(?P<name>[A-Za-z]++)|[()]",
    re.DOTALL,
)


def parse(data: bytes) -> list[Tree]:
    """The games of a collection."""
    if len(data) > MAX_BYTES:
        raise InputError(f"It is larger than {MAX_BYTES >> 20} MB. Split it into smaller files.")
    readings, faults = [], []
    for text in sorted(_decodings(data), key=_names_a_player, reverse=True):
        try:
            readings.append(_parse_text(text))
        except InputError as fault:
            faults.append(fault)
    if not readings:
        raise faults[0]
    # In the legacy encodings a character's second byte can be `]` or `\`. A wrong guess then either
    # breaks the grammar or runs two values into one, so the right one has the most values.
    return max(readings, key=_count_values) if len(readings) > 1 else readings[0]


def _names_a_player(text: str) -> bool:
    """GBK and Shift-JIS often read as each other. These words are all that is needed of either."""
    return any(words.search(text) for words in FIRST_IN_WORDS.values())


def _decodings(data: bytes) -> list[str]:
    """What the bytes may mean, most likely first. `CA` is too often missing or wrong to decide."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [data.decode(encoding, "replace")]
    if b"\0" in data[:2]:
        return [data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")]
    try:
        return [data.decode()]
    except UnicodeDecodeError:
        declared = [name.decode() for name in _DECLARED.findall(data)[:1]]
    texts = []
    for encoding in declared + _LEGACY:
        try:
            texts.append(data.decode(encoding))
        except (LookupError, ValueError):
            continue
    return list(dict.fromkeys(texts))


def _parse_text(text: str) -> list[Tree]:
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


def _count_values(trees: list[Tree]) -> int:
    count, waiting = 0, list(trees)
    while waiting:
        tree = waiting.pop()
        count += sum(len(values) for node in tree.sequence for values in node.values())
        waiting += tree.children
    return count
