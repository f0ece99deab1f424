"""Whose statistics a store holds.

A name alone would not tell a network from its retrained self. So the store also keeps what the
evaluator made of a few positions, and a later run asks about those again. A merge cannot ask, so
some of the positions are the same in every store of a game, wherever its searches went.
"""

import json
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ...errors import GameError, InputError
from ...rules.interface import Rules
from ...rules.seeded import SplitMix
from ...rules.user_code import file_name
from ...values import ONGOING, Array, stack_states, states_from_bytes, states_to_bytes
from .leaves import Evaluator, Leaves
from .scoring import EvaluatorError, Scores, score

MAX_SAMPLES = 16
MAX_COMMON = 4 * MAX_SAMPLES
RANDOM_GAMES, MOST_MOVES = 4, 2000
"""The common positions come from so many games, or from fewer if they list so many moves."""
BYTES_A_CALL = 32_000
"""Of the positions asked about at once, whose children are made too."""
TOLERANCE = 0.01
"""Answers may differ so much: a network in half precision depends on the size of its batch."""
REPEATS, STANDARD_ERRORS = 16, 6
"""A noisy evaluator is asked so often, and its mean answers may differ by so much more."""

Answers: TypeAlias = dict[str, list[float]]
"""By a state's bytes in hex: its value, and a number that stands for its priors."""


class ForeignStatisticsError(InputError):
    """The store's statistics are not those of this run's evaluator."""


class Provenance(NamedTuple):
    name: str
    """`FILE.py:NAME`, or empty for random playouts."""
    has_priors: bool
    samples: Answers
    """For positions that its searches met."""
    common: Answers = {}  # noqa: RUF012
    """For those that other stores have too. Each pair is followed by its standard deviations."""

    def __str__(self) -> str:
        return f"the evaluator {self.name}" if self.name else "random playouts"

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def decode(cls, record: str) -> "Provenance":
        """The empty record is that of random playouts."""
        try:
            return cls(**json.loads(record)) if record else PLAYOUTS
        except (TypeError, ValueError):
            raise ForeignStatisticsError(
                "The store is damaged: the record of its evaluator cannot be read. Add --restart."
            ) from None

    def sampling(self, leaves: Leaves, scores: Scores) -> "Provenance":
        """With the last of some leaves as a sample, if there is room."""
        if len(self.samples) >= MAX_SAMPLES:
            return self
        (name,) = _names(leaves._states[-1:])
        return self._replace(samples=self.samples | {name: _digests(leaves, scores)[-1].tolist()})

    def with_common(self, evaluator: Evaluator, rules: Rules, root: Array) -> "Provenance":
        """With the answers for the game's common positions.

        An evaluator may be made for only a part of a game. Then the root has to stand for them.
        """
        for names in _common_positions(rules), _names(root[rules.values(root) == ONGOING]):
            if names and all(name in self.common for name in names):
                break
            with suppress(EvaluatorError):
                if names:
                    found = self.common | _measure(evaluator, rules, names, self.has_priors)
                    return self._replace(common=dict(list(found.items())[-MAX_COMMON:]))
        return self

    def agrees_with(self, other: "Provenance") -> bool | None:
        """Whether two evaluators of one name gave the same answers; None if nothing shows that."""
        if self.has_priors != other.has_priors:
            return False
        if not self.name:
            return True
        common = _agree(self.common, other.common)
        if common is False or _noisy(self.common) or _noisy(other.common):
            return common
        samples = _agree(self.samples, other.samples)
        if common:
            return samples is not False
        # Only searches that went the same way show it, and a difference may be noise.
        fewer, more = sorted((self.samples.keys(), other.samples.keys()), key=len)
        return True if samples and fewer <= more else None


PLAYOUTS = Provenance("", False, {})


def name_of(evaluator: Evaluator) -> str:
    while isinstance(evaluator, partial):
        evaluator = evaluator.func
    code = evaluator if hasattr(evaluator, "__qualname__") else type(evaluator)
    return f"{file_name(code)}:{code.__qualname__}"


def check_evaluator(provenance: Provenance, evaluator: Evaluator | None, rules: Rules) -> None:
    """Refuse to add to statistics that are another's."""
    cure = "Add --restart, which drops them and keeps all bounds, or use another store."
    given = PLAYOUTS if evaluator is None else Provenance(name_of(evaluator), False, {})
    if given.name != provenance.name:
        raise ForeignStatisticsError(
            f"The store holds statistics from {provenance}, not from {given}. {cure}"
        )
    if evaluator is not None and not _answers_as(provenance, evaluator, rules):
        raise ForeignStatisticsError(
            f"The store holds statistics from {provenance}, which gave other answers then. {cure}"
        )


def _answers_as(provenance: Provenance, evaluator: Evaluator, rules: Rules) -> bool:
    then = provenance.samples | provenance.common
    names = list(then)
    if (first := _ask(evaluator, rules, names, provenance.has_priors)) is None:
        return False
    if _agree(then, dict(zip(names, first.tolist(), strict=True))):
        return True
    now = _measure(evaluator, rules, names, provenance.has_priors)
    if _noisy(now) or _noisy(then):  # a sample is one answer, which noise may have put anywhere
        return _agree(provenance.common, now) is not False
    return False


@lru_cache(maxsize=8)
def _common_positions(rules: Rules) -> list[str]:
    """Spread over some seeded games from the start. None, if the rules fail on the way."""
    moves = 0
    try:
        met = [start := rules.parse(rules.start())]
        for ply in (
            ply
            for seed in range(RANDOM_GAMES)
            for ply in rules.random_playout(start, SplitMix(seed))
        ):
            if (moves := moves + len(ply.moves)) > MOST_MOVES:
                break
            if ply.moves:
                met.append(states_from_bytes([ply.child])[0])
        states = rules.identify(stack_states(met))[1]
        names = list(dict.fromkeys(_names(states[rules.values(states) == ONGOING])))
    except (GameError, InputError, NotImplementedError):
        return []
    return names[:: len(names) // MAX_SAMPLES + 1]


def _names(states: Array) -> list[str]:
    return [state.hex() for state in states_to_bytes(states)]


def _ask(evaluator: Evaluator, rules: Rules, names: list[str], has_priors: bool) -> Array | None:
    """None unless priors come, or stay away, as expected."""
    states = states_from_bytes(list(map(bytes.fromhex, names)))
    digests, count = [], max(1, BYTES_A_CALL // max(states[:1].nbytes, 1))
    for some in np.split(states, range(count, len(states), count)):
        scores = score(evaluator, leaves := Leaves(rules, some, rules.expand(some)))
        if (scores.priors is not None) != has_priors:
            return None
        digests.append(_digests(leaves, scores))
    return np.concatenate(digests)


def _measure(evaluator: Evaluator, rules: Rules, names: list[str], has_priors: bool) -> Answers:
    """Mean answers, with their standard deviations. Those are 0 unless the evaluator is noisy."""
    answers: list[Array] = []
    while len(answers) < REPEATS:
        if (answer := _ask(evaluator, rules, names, has_priors)) is None:
            raise EvaluatorError("The evaluator must return priors at every call, or at none.")
        if len(answers) == 1 and np.allclose(answer, answers[0], 0, TOLERANCE / 4):
            break
        answers.append(answer)
    rows = np.hstack([np.mean(answers, axis=0), np.std(answers, axis=0)])
    return dict(zip(names, rows.tolist(), strict=True))


def _noisy(answers: Answers) -> bool:
    return any(any(row[2:]) for row in answers.values())


def _agree(first: Answers, second: Answers) -> bool | None:
    """On the positions that both have; None if there are none."""
    if not (shared := first.keys() & second.keys()):
        return None
    a, b = (np.array([[*one[name], 0, 0][:4] for name in shared]) for one in (first, second))
    variances = a[:, 2:] ** 2 + b[:, 2:] ** 2
    # A position may have seemed steady by chance, so none counts as steadier than the average.
    errors = np.sqrt(np.maximum(variances, variances.mean(axis=0)) / REPEATS)
    return bool((np.abs(a - b)[:, :2] <= TOLERANCE + STANDARD_ERRORS * errors).all())


def _digests(leaves: Leaves, scores: Scores) -> Array:
    counts, digests = leaves._found.counts, np.zeros((len(leaves), 2))
    digests[:, 0] = scores.values
    if scores.priors is not None:
        rows = np.repeat(np.arange(len(leaves)), counts)
        places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        digests[:, 1] = np.bincount(rows, scores.priors[leaves._order] * np.cos(2 * places))
    return digests
