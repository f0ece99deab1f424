"""What a problem asks for. In a helpmate or a selfmate, best play answers another question."""

import re

from ...errors import InputError

_DIRECT = re.compile(
    r"(?:\b(?:white|black|to|plays?|moves?|and|wins?|draws?|(?:check)?mates?|in|study|direct"
    r"|one|two|three|four|five)\b|(?<![a-z])[#m]|=(?!\s*\d)|[-+*?.,()\s\d]|(?<=\d)v+)*+",
    re.IGNORECASE,
)
_INDIRECT = re.compile(
    r"(?<![\w#-])(?:(?:ser-\w*|hs|h|s|r)[#=]\d+(?:\.5)?"
    r"|(?:help|self|reflex)[- ]?(?:stale)?mate in \w+)",
    re.IGNORECASE,
)


def check_stipulation(stipulation: str) -> None:
    """It must be a mate in so many moves, a win or a draw."""
    if not _DIRECT.fullmatch(stipulation):
        raise InputError(
            f"The stipulation {stipulation!r} is not one of direct play, such as #2, + or =, "
            "and only those can be solved."
        )


def check_remarks(remarks: str) -> None:
    """Where a format has no place for a stipulation, it is given in a title or a comment."""
    if found := _INDIRECT.search(remarks):
        check_stipulation(found[0])
