"""Whose statistics a store holds.

A name alone would not tell a network from its retrained self. So the store also keeps what the
evaluator made of a few positions, and a later run asks about those again.
"""

import json
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...rules.interface import Rules
from ...rules.user_code import file_name
from ...values import Array, states_from_bytes, states_to_bytes
from .leaves import Evaluator, Leaves
from .scoring import Scores, score

MAX_SAMPLES = 16
TOLERANCE = 0.01
"""Answers may differ so much: a network in half precision depends on the size of its batch."""


class Author(NamedTuple):
    name: str
    """`FILE.py:NAME`, or empty for random playouts."""
    has_priors: bool
    samples: dict[str, list[float]]
    """By a state's bytes in hex: its value, and a number that stands for its priors."""

    def __str__(self) -> str:
        return f"the evaluator {self.name}" if self.name else "random playouts"

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def decode(cls, record: str) -> "Author":
        """The empty record is that of random playouts."""
        try:
            return cls(**json.loads(record)) if record else PLAYOUTS
        except (TypeError, ValueError):
            raise InputError(
                "The store is damaged: the record of its evaluator cannot be read. Add --restart."
            ) from None

    def sampling(self, leaves: Leaves, scores: Scores) -> "Author":
        """With the last of some leaves as a sample, if there is room."""
        if len(self.samples) >= MAX_SAMPLES:
            return self
        name = states_to_bytes(leaves._states[-1:])[0].hex()
        return self._replace(samples=self.samples | {name: _digests(leaves, scores)[-1].tolist()})

    def differs_from(self, other: "Author") -> bool:
        """On a position that both have as a sample."""
        shared = self.samples.keys() & other.samples.keys()
        return not all(
            _close(np.array(self.samples[s]), np.array(other.samples[s])) for s in shared
        )


PLAYOUTS = Author("", False, {})


def name_of(evaluator: Evaluator) -> str:
    while isinstance(evaluator, partial):
        evaluator = evaluator.func
    code = evaluator if hasattr(evaluator, "__qualname__") else type(evaluator)
    return f"{file_name(code)}:{code.__qualname__}"


def check(author: Author, evaluator: Evaluator | None, rules: Rules) -> None:
    """Refuse to add to statistics that are another's. A noisy evaluator goes by its name alone."""
    cure = "Add --restart, which drops them and keeps all bounds, or use another store."
    given = PLAYOUTS if evaluator is None else Author(name_of(evaluator), False, {})
    if given.name != author.name:
        raise InputError(f"The store holds statistics from {author}, not from {given}. {cure}")
    if evaluator is None:
        return
    states = states_from_bytes(list(map(bytes.fromhex, author.samples)))

    def ask() -> tuple[bool, Array]:
        scores = score(evaluator, leaves := Leaves(rules, states, rules.expand(states)))
        return scores.priors is not None, _digests(leaves, scores)

    has_priors, now = ask()
    changed = not _close(now, np.array(list(author.samples.values())))
    if has_priors != author.has_priors or (changed and np.allclose(now, ask()[1], 0, 1e-6)):
        raise InputError(
            f"The store holds statistics from {author}, which gave other answers then. {cure}"
        )


def _digests(leaves: Leaves, scores: Scores) -> Array:
    counts, digests = leaves._found.counts, np.zeros((len(leaves), 2))
    digests[:, 0] = scores.values
    if scores.priors is not None:
        rows = np.repeat(np.arange(len(leaves)), counts)
        places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        digests[:, 1] = np.bincount(rows, scores.priors[leaves._order] * np.cos(2 * places))
    return digests


def _close(first: Array, second: Array) -> bool:
    return bool(np.allclose(first, second, 0, TOLERANCE))
