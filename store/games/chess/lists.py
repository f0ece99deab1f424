"""Files of chess positions: PGN, lines of FEN or EPD, and tables such as Lichess's puzzles."""

import re
from itertools import pairwise

from ...errors import InputError
from ...rules.lists import SEPARATORS, ListReader, Row, cells_of
from . import epd, pgn
from .notation import read_position
from .stipulations import check_remarks, check_stipulation

_UCI = r"[a-h][1-8][a-h][1-8][qrbn]?"
_PUZZLE_MOVES = re.compile(rf"{_UCI} {_UCI}(?: {_UCI} {_UCI})*")
"""The opponent's move, and then a solution, which the solver both begins and ends."""
_POSITION = re.compile(rf"{epd.BOARD}\s|startpos\b")


class ChessLists(ListReader):
    columns = ("fen", "epd", "position", "positions", "state")
    suffixes = (*ListReader.suffixes, ".epd", ".pgn")

    def read(self, text: str) -> list[Row]:
        text = text.translate(epd.DASHES)
        return pgn.positions(text) if pgn.is_pgn(text) else super().read(text)

    def is_filler(self, line: str) -> bool:
        remark = line.startswith((";", "%", "//")) and not re.match(rf';+"?{epd.BOARD}\s.*;', line)
        return remark or super().is_filler(line)

    def bare(self, rows: list[Row]) -> list[Row]:
        return list(map(self._line, rows))

    def _line(self, row: Row) -> Row:
        line = row.text.strip().lstrip(",; \t")
        try:
            check_remarks(line)
            for separator in SEPARATORS:
                cells = cells_of(line, separator)
                for cell, moves in pairwise(cells[:3]):  # after an id, if any
                    if _POSITION.match(cell) and _PUZZLE_MOVES.fullmatch(moves):
                        return Row(row.line, _puzzle(cell, moves))
            if quoted := re.fullmatch(r'"((?:[^"]|"")*)"(?:[\s,;].*)?', line):
                line = quoted[1].replace('""', '"')
            return Row(row.line, epd.without_operations(line).rstrip(",; \t"))
        except InputError as error:
            return Row(row.line, line, str(error))

    def position(self, cells: dict[str, str], column: str) -> str:
        check_stipulation(cells.get("stipulation", ""))
        check_remarks(" ".join(cells.values()))
        fen, moves = epd.without_operations(cells[column]), " ".join(cells.get("moves", "").split())
        if _PUZZLE_MOVES.fullmatch(moves) or (moves and "puzzleid" in cells):
            return _puzzle(fen, moves)
        if moves and not moves.isdigit():
            raise InputError(
                f"It is not clear whether the moves {moves!r} lead to the problem or solve it, "
                "since they are not those of a Lichess puzzle. Head their column Solution, or "
                "write FEN moves e2e4 ... in one cell."
            )
        return fen


def _puzzle(fen: str, moves: str) -> str:
    return read_position(f"{fen} moves {moves.split()[0]}").fen(en_passant="xfen")
