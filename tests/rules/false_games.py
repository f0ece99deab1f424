"""Classes that say what is not so, or that would be misread if they were taken at their word."""

import random
import sys
from typing import NamedTuple

import negastore


class FalseSymmetry:
    """Take 1 or 2 from the left heap, or 1 to 3 from the right. The start is lost."""

    max_value, loops = 1, False

    def start(self):
        return 7, 5

    def moves(self, p):
        return [(heap, take) for heap in (0, 1) for take in range(1, 3 + heap) if take <= p[heap]]

    def play(self, p, m):
        return (p[0] - m[1], p[1]) if m[0] == 0 else (p[0], p[1] - m[1])

    def value(self, p):
        return None if any(p) else -1

    def symmetries(self, p):
        return [(min(p), max(p))]


class FalseRange:
    """The second move gets 5."""

    max_value, loops = 1, False

    def start(self):
        return 0, 0

    def moves(self, p):
        return [1, 5] if p[0] == 0 else [0]

    def play(self, p, m):
        return p[0] + 1, p[1] or m

    def value(self, p):
        return -p[1] if p[0] == 5 else None


class FalseEnd:
    """The first move wins at once, and the second leads into a ring."""

    max_value, loops = 1, False

    def start(self):
        return 1

    def moves(self, n):
        return [0, 2] if n == 1 else [2 + (n - 1) % 3]

    def play(self, n, m):
        return m

    def value(self, n):
        return None if n else -1


class OneOrTrue:
    """The tag 1 loses and True wins, so the start is won."""

    max_value, loops = 1, False
    tags = (1, True)

    def start(self):
        return 7, None

    def moves(self, p):
        return [0, 1] if p[1] is None else [2]

    def play(self, p, m):
        return p[0] - 1, (*self.tags, p[1])[m]

    def value(self, p):
        return None if p[0] else -1 if type(p[1]) is type(self.tags[1]) else 1


class Left(NamedTuple):
    size: int


class Right(NamedTuple):
    size: int


class LeftOrRight(OneOrTrue):
    tags = (Left(1), Right(1))


class OneOrFloat(OneOrTrue):
    tags = (1, 1.0)


class Race:
    """Take 1 or 2 of 240 stones. Most stones wins, and half a point breaks ties."""

    max_value, loops = 1, False

    def start(self):
        return 240, 0  # stones left, and the mover's lead

    def moves(self, p):
        return [n for n in (2, 1) if n <= p[0]]

    def play(self, p, n):
        return p[0] - n, -p[1] - n

    def value(self, p):
        if p[0]:
            return None
        score = [p[1], 0]
        score[1] += 0.5
        return 1 if score[0] > score[1] else -1 if score[0] < score[1] else 0


@negastore.compiled
class CompiledRace(Race):
    """A constant that is not one: it is 0 when the compiler asks."""

    def value(self, p):
        return None if p[0] else super().value(p) * self.sign

    @property
    def sign(self):
        return int(sys._getframe(1).f_code.co_name == "value")


class DeepLie:
    """Go on along one of two tracks, or resign. Random play resigns long before the tracks part."""

    max_value, loops = 1, False

    def start(self):
        return 6000, 0

    def moves(self, p):
        return [0, 1, 2, 3]

    def play(self, p, m):
        return (p[0] - 1, m) if m < 2 else (-1, 0)

    def value(self, p):
        return None if p[0] > 900 * p[1] else -1 if p == (0, 0) else 1

    def symmetries(self, p):
        return [(p[0], 0)]


class SomeSymmetries(FalseSymmetry):
    """Both heaps are alike, but it says so only while they are large."""

    def moves(self, p):
        return [(heap, take) for heap in (0, 1) for take in (1, 2) if take <= p[heap]]

    def symmetries(self, p):
        return [(p[1], p[0])] if p[0] + p[1] > 7 else []


class Dice(FalseSymmetry):
    symmetries = staticmethod(lambda p: [])

    def __init__(self):
        self.rng = random.Random(1)

    def moves(self, p):
        return self.rng.sample(moves := super().moves(p), min(len(moves), 2))


class TurnInSelf(FalseSymmetry):
    """Whose turn it is belongs in the position."""

    symmetries = staticmethod(lambda p: [])
    turn = 1

    def play(self, p, m):
        self.turn = -self.turn
        return super().play(p, m)

    def value(self, p):
        return None if any(p) else self.turn
