"""Positions and moves from seeded random games, from which layouts are chosen."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ...errors import GameError
from ...values import ONGOING
from ..plain.interpreter import Interpreter
from ..plain.naming import any_name
from ..seeded import SplitMix

PLIES, MOVES, GAMES, LONGEST_GAME = 400, 8000, 40, 150
"""Play from the start ends at any of the first three. That from a witness has a quarter."""
ORBIT = 32


class Samples:
    """They are the same in every process. A fault of the game's is left for a search to meet."""

    def __init__(self, plain: Interpreter, witnesses: Iterable[bytes]) -> None:
        self._plain, self._packings = plain, dict[bytes, None]()
        self.moves: list[Any] = []
        for at, root in enumerate([plain.pack(plain.start), *witnesses]):
            self._around(plain.packer.unpack(root))
            self._games(plain.packer.unpack(root), 4 if at else 1)
        self.positions = list(map(plain.packer.unpack, self._packings))

    def _note(self, position: Any, depth: int = 1) -> None:
        """With so many positions' images."""
        orbit = {self._plain.pack(position): position}
        with suppress(GameError):
            for at in range(depth):
                for other in list(orbit.values())[at : at + 1]:
                    orbit |= {self._plain.pack(one): one for one in self._plain.images(other)}
        self._packings |= dict.fromkeys(orbit)

    def _around(self, position: Any) -> None:
        """All that a kernel can give for it."""
        self._note(position, ORBIT)
        with suppress(GameError):
            self._packings[self._plain.stored(position)] = None
        with suppress(GameError):
            if self._plain.value(position) == ONGOING:
                self.moves += (moves := self._plain.legal(position))
                for move in moves:
                    with suppress(GameError):
                        self._note(self._plain.play(position, move)[0], 0)

    def _games(self, root: Any, part: int) -> None:
        plain, rng, plies, most = self._plain, SplitMix(0), 0, len(self.moves) + MOVES // part
        for _ in range(GAMES // part):
            position = root
            with suppress(GameError):
                for _ in range(LONGEST_GAME):
                    if plies >= PLIES // part or len(self.moves) >= most:
                        return
                    if plain.value(position) != ONGOING:
                        break
                    self.moves += (moves := sorted(plain.legal(position), key=any_name))
                    position, plies = (
                        plain.play(position, moves[rng.below(len(moves))])[0],
                        plies + 1,
                    )
                    self._note(position, plies % 4 == 0)
