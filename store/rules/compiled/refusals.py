"""What Numba will not compile, as an error with the user's line and what to write there."""

import linecache
import re
import traceback
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from ...errors import GameError

_ADVICE = [
    # What Numba's message has, what the line has, and what to write.
    ("yield in a closure|generator", "", "Write a list comprehension, in square brackets."),
    ("non-constant value|make_function", "", "A lambda or an inner function that is passed on "
     "cannot use local variables. Sort a list of (rank, move) tuples, or write a loop."),
    ("readonly|constant list|no attribute 'args'",
     r"\] *\S*=[^=]|[-+*&|^]=|\.(append|pop|extend|insert|remove|fill|sort|reverse|clear)\(",
     "Positions, attributes and globals cannot be changed. Change a copy: board.copy() of an "
     "array, or list(items)."),
    ("set attribute|resolve setattr|STORE_GLOBAL", "",
     "Attributes and globals are constants. Keep what changes in the position."),
    (r"getitem.*Tuple.*slice|function getitem.*slice.*Tuple|class 'tuple'|function tuple"
     r"|no tuple\(|LIST_TO_TUPLE|list_to_tuple|setitem.*Tuple", "",
     "A tuple cannot be built from a list, changed, or sliced by a variable. Write out its "
     "items, or keep a board that changes in an int or a NumPy array."),
    (r"getitem\(Tuple|getiter.*Tuple|Tuple.*getiter", "",
     "Only a tuple whose items are of one type can be looped over or indexed by a variable. "
     "Unpack it into names."),
    ("'_replace'", "", "Call the named tuple's class, with every field."),
    (r"Unknown attribute .* of type \w+\(.*(x \d+|, .*)\)", "",
     "A tuple's own methods are not compiled. Write a function that takes it."),
    (r"no (max|min)\(.*key=", "", "Take it of a list of (rank, item) tuples."),
    ("NameError|AttributeError", "", "Define it."),
    ("unify", "", "A variable, a list's items and a function's results must each keep to one "
     "type, and tuples to one length."),
    ("undefined|imprecise|Undecided", "",
     "Numba cannot tell what an empty list will hold. Append to it in the same function."),
    ("'super'", "", "Call the method through its class: Base.moves(self, position)."),
    ("constant list", "", "A constant list can be indexed, measured, searched with `in` and "
     "looped over. For more, take list(items)."),
    ("", r"\b(frozenset|dict|str|bin|isinstance)\(|\.(join|format)\(",
     "Use ints, tuples, lists and arrays here. A set can be the bits of an int, and "
     "number.bit_count() counts them."),
]  # fmt: skip
_OTHERWISE = "Write it with ints, tuples, lists and NumPy arrays, in plain loops and conditions."
_NOISE = re.compile(r"\x1b\[[\d;]*m|Failed in .* pipeline.*\n")


class Unsafe(ArithmeticError):
    """Compiled code cannot give Python's answer. The arguments are why, then any file and line."""

    def __str__(self) -> str:
        problem, *place = self.args
        return f"{shown(*place)}\n{problem}." if place else f"{problem}."


class Refusal(NamedTuple):
    file: str
    line: int
    problem: str
    message: str
    """All that Numba said."""

    @classmethod
    def of(cls, error: Exception, code: CodeType) -> "Refusal":
        """From the failure to compile a function."""
        message = _NOISE.sub("", str(error)).strip() or type(error).__name__
        line = _line_of(error, message, code)
        problem = message.splitlines()[0].rstrip(".: ")
        if call := re.match(
            r"(?:- Resol.*\s+)?No implementation of function.*\s+>>> (.*)", message
        ):
            problem = f"Numba has no {call[1]}"
        return cls(code.co_filename, line, problem, message)

    def caused(self, other: "Refusal") -> bool:
        """Whether the other is only that of a function which calls this one's."""
        return self.message.splitlines()[0] in other.message

    def error(self) -> GameError:
        text = f"Cannot compile the game:\n{shown(self.file, self.line)}\n{self.problem}."
        if not self.problem.startswith(OWN):
            text += f"\n{self._advice()}"
        return GameError(f"{text.replace(OWN, '')} Or remove @negastore.compiled.")

    def _advice(self) -> str:
        source = linecache.getline(self.file, self.line)
        for said, written, advice in _ADVICE:
            if re.search(said, self.problem) and re.search(written, source):
                return advice
        return _OTHERWISE


OWN = "negastore: "
"""Starts a problem that already says what to write."""


def _line_of(error: Exception, message: str, code: CodeType) -> int:
    """Numba's errors have a `loc`. After a crash, only what it was working on has one."""
    if found := re.search(r'Raised from (?:File ".*", line |.* \()(\d+)', message):
        return int(found[1])
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for holder in (error, *(frame.f_locals.get("self") for frame in reversed(frames))):
        place: Any = getattr(holder, "__dict__", {}).get("loc")
        if getattr(place, "filename", None) == code.co_filename and place.line:
            return int(place.line)
    named = re.findall(rf'{re.escape(Path(code.co_filename).name)}", line (\d+)', message)
    return int(named[-1]) if named else code.co_firstlineno


def shown(file: str, line: int) -> str:
    """A line of the user's, as a traceback shows it."""
    linecache.checkcache(file)
    return f'  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'.rstrip()


def wrong_result(code: CodeType, kind: Any, wanted: str) -> GameError:
    problem = f"{OWN}{code.co_name} returns {kind}. It must return {wanted}"
    return Refusal(code.co_filename, code.co_firstlineno, problem, "").error()
