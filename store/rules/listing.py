"""Which games there are, known without importing any."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "negastore.games"

BUILT_IN = {
    "chess": "chess:load",
    "connect4": "connect4:Connect4",
    "external": "external:External",
    "go": "go:Go",
    "mnk": "mnk:Mnk",
    "number": "number:Number",
    "openspiel": "openspiel:load",
}
"""Each game's module in `games`, and its class; or its `load(options, seed)`, which gives rules."""
FROM_FILES = {"graph": "graph_file", "tsumego": "life_and_death"}
"""The modules of games that are read from a file. Each has `load` and `restore`."""
SUFFIXES = {"json": "graph", "sgf": "tsumego"}

ALIASES = {"tictactoe": "mnk"}

_RESERVED = {*BUILT_IN, *ALIASES, *FROM_FILES}
_COLUMNS = ("name", "options", "position", "about")
_CATALOG = (
    ("tictactoe", "m=3,n=3,k=3,symmetry=on", "moves: b2 a1", "Tic-tac-toe: the same as mnk"),
    ("mnk", "m=3,n=3,k=3,symmetry=on", "moves: b2 a1", "k in a row on an m by n board"),
    ("connect4", "width=7,height=6,score=wdl,symmetry=on", "columns from 1: 4453", "Connect Four"),
    ("number", "", "13", "The number game, with loops and no last position"),
    ("go", "width=9,height=9,komi=none,symmetry=on", "moves: B2 pass", "Go, scored by area"),
    ("chess", "symmetry=off", "FEN, or FEN moves e2e4 ...", "Chess (needs the chess extra)"),
    ("openspiel", "game=NAME and its own", "action numbers: 4 0", "OpenSpiel (needs its extra)"),
    ("external", "max_value=none,loops=on", "keys only", "Your own engine supplies the keys"),
    ("FILE.json", "", "a node's name", "A graph file"),
    ("FILE.sgf", "problem=1,to_play,target,region", "moves: B2 pass", "A life-and-death problem"),
    ("FILE.py:Class", "the class's own", "as the class says", "Your own game"),
)


def catalog() -> list[dict[str, str]]:
    """The `name`, `options`, `position` and `about` of each built-in and installed game."""
    others = [
        (name, "the class's own", "as the class says", f"Installed: {entry.value}")
        for name, entry in sorted(installed().items())
    ]
    return [dict(zip(_COLUMNS, row, strict=True)) for row in (*_CATALOG, *others)]


def installed() -> dict[str, "EntryPoint"]:
    """The games of other packages. None can take the place of a built-in one."""
    from importlib.metadata import entry_points

    entries = entry_points(group=ENTRY_POINTS)
    return {entry.name: entry for entry in entries if entry.name not in _RESERVED}
