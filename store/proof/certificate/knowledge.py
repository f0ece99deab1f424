"""What the choice of a prover's moves asks of a store."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ...rules.interface import Expansion
from ...values import Array, Keys
from ..choosing import Probes

FACTS = np.dtype(
    [("low", "i8"), ("high", "i8"), ("ceiling", "i8"), ("floor", "i8"), ("best", "u8"),
     ("distance", "i8"), ("held", "?"), ("expanded", "?")]
)  # fmt: skip
"""What a store knows of a position. `ceiling` and `floor` are its reach, `best` is the key of the
child that achieves `low`, and `held` says that they are a tablebase's, with a `distance`."""


class Knowledge(ABC):
    """A store, asked about positions in any orientation."""

    probes: Probes
    has_tablebases: bool

    @property
    @abstractmethod
    def quick_nodes(self) -> int:
        """See `Prober`."""

    @property
    @abstractmethod
    def spare_nodes(self) -> int:
        """How many a wave may spend on making the proof smaller."""

    @abstractmethod
    def expand(self, states: Array) -> tuple[Expansion, Array]:
        """By the subject's rules, with the children's values."""

    @abstractmethod
    def move_counts(self, states: Array) -> Array: ...

    @abstractmethod
    def paced(self, work: Callable[..., Array], *columns: Array) -> Array:
        """Do slow work on rows, a few at a time."""

    @abstractmethod
    def identify(self, keys: Keys, states: Array) -> tuple[Keys, Array]:
        """The store's keys and states for those of the subject's rules."""

    @abstractmethod
    def facts(self, keys: Keys, states: Array, stored: Array) -> Array:
        """From the tablebases, or else, for the rows that are `stored`, from the graph."""

    @abstractmethod
    def solve(self, keys: Keys, states: Array) -> None:
        """Store some positions, with all that makes them final."""
