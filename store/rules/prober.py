"""What every kind of probe is: positions, a question and a node budget in; evidence out."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..evidence import UNCOUNTED, Evidence
from ..steps import Steps, finished
from ..values import Array, Keys
from .results import Results

UNLIMITED = 2**62


class Question(NamedTuple):
    """Is the value at most `alpha`, at least `beta`, or else what? For all positions, or each.

    With loops only what can be forced is ever proved, so `beta` alone counts. Where probes count
    plies, above 0 it asks whether the mover can force that much, and otherwise whether the opponent
    can force less. Other probes ask both: if one ends early with neither, then neither can be.
    """

    alpha: Array | int
    beta: Array | int
    within: Array | int = UNCOUNTED
    """With loops: the most plies that a win may take."""

    @classmethod
    def at_least(cls, threshold: Array | int, within: Array | int = UNCOUNTED) -> "Question":
        return cls(threshold - 1, threshold, within)


class Shortest(Question):
    """Asks for the shortest such win, as a question does with loops, but in any game."""


class Probed(NamedTuple):
    evidence: Evidence
    nodes: Array
    """How many positions were searched for each."""
    least: Array | None = None
    """Where plies are counted: the least that the win can take, or 0 if the search was cut off."""


class Prober(ABC):
    """Probes one game's positions, with a table that lasts from probe to probe."""

    threaded = True
    """Whether it runs without the GIL. If so it never pauses, and belongs on a thread."""
    bounded = False
    """Whether it knows bounds on values before the game's end."""
    quick_nodes = 2000
    """So few that a new node may as well be tried with them at once."""

    @property
    def max_nodes(self) -> int:
        """A probe's nodes, by default: enough to dwarf its overhead, and little to lose."""
        return 1_000_000

    @abstractmethod
    def steps(
        self, states: Array, question: Question, max_nodes: int | None, stop: Array
    ) -> Steps[Probed]:
        """Bound positions that are not terminal.

        Each is searched until the question is answered, or it has had `max_nodes` nodes, or
        `stop[0]`, a `uint8`, is set.
        """

    @property
    def counting(self) -> "Prober":
        """The prober that counts plies. If that is another, its table may be as large again."""
        return self

    def suited(self, question: Question) -> "Prober":
        return self.counting if isinstance(question, Shortest) else self

    def probe(
        self, states: Array, question: Question, max_nodes: int | None, stop: Array
    ) -> Probed:
        return finished(self.suited(question).steps(states, question, max_nodes, stop))

    def use_threads(self, count: int) -> None:  # noqa: B027
        """Let each probe search on so many, if it can."""

    def learn(self, states: Array, low: Array, high: Array) -> None:  # noqa: B027
        """Take in bounds that were proved before, if it can use them."""

    def news(self) -> Results | None:
        """Hard results since the last call, for other probers to `hear`, now or in a later run."""
        return None

    @property
    def room(self) -> int:
        """How many results it can `hear` and hold."""
        return 0

    def hear(self, news: Results) -> None:
        raise NotImplementedError

    def gossip(self, listeners: int) -> bytes | None:
        """As `Worker.gossip`."""
        return None

    def overhear(self, gossip: bytes) -> None:
        raise NotImplementedError

    def effort(self, states: Array, thresholds: Array) -> Array:
        """The nodes that it remembers having spent on whether each value is at least so much."""
        return np.zeros(len(states), np.int64)

    @abstractmethod
    def order(self, state: Array, threshold: int = 1, nodes: int = 0) -> Keys:
        """The keys of all of a position's children, as a probe would try them.

        It may take more care over a test for the `threshold` that is likely to take many `nodes`.
        """

    def ranks(self, state: Array, keys: Keys, threshold: int = 1, nodes: int = 0) -> Array:
        """The places in that order of some of its children. A faulty game's may not be in it."""
        listed, firsts = np.unique(self.order(state, threshold, nodes), return_index=True)
        return firsts.take(np.searchsorted(listed, keys), mode="clip")


def most_nodes(max_nodes: int | None) -> int:
    return UNLIMITED if max_nodes is None else min(max_nodes, UNLIMITED)
