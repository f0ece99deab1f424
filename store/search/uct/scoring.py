"""Calling a user's evaluator, and holding it to its contract."""

import reprlib
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import Error, GameError, InputError
from ...rules.user_code import load_module, own_traceback
from ...values import Array
from .leaves import Evaluator, Leaves

ROUNDING = 1e-6
"""A value may be so far outside its range, as a sum of single-precision numbers can be."""


class EvaluatorError(GameError):
    """The graph is as sound as it was before the evaluator was called."""


class Scores(NamedTuple):
    values: Array
    priors: Array | None
    """A row for each move of the leaves' expansion. Those of a leaf add up to 1."""


def find_evaluator(given: object) -> Evaluator:
    """A function, or anything else that can be called; or `FILE.py:NAME` for one."""
    found = given
    if isinstance(given, str):
        file, _, name = given.rpartition(":")
        if not file.lower().endswith(".py") or "\0" in file:
            raise InputError(f"Write the evaluator as FILE.py:NAME, not {given!r}.")
        names = vars(load_module(Path(file).expanduser()))
        if name not in names:
            raise InputError(f"{file} has no evaluator {name!r}.")
        found = names[name]
    if isinstance(found, type):
        raise InputError(
            f"The evaluator {found.__name__} is a class. Give an instance that can be called."
        )
    if not callable(found):
        raise InputError(
            f"The evaluator must be a function or an object that can be called, not {found!r:.60}."
        )
    return found


def score(evaluator: Evaluator, leaves: Leaves) -> Scores:
    try:
        answer = evaluator(leaves)
    except MemoryError:
        raise
    except Exception as error:
        others = f", or one of the {len(leaves) - 1} with it" if len(leaves) > 1 else ""
        cause = error if isinstance(error, Error) else own_traceback(error)
        raise EvaluatorError(
            f"The evaluator failed at position {_text(leaves, 0)}{others}:\n{cause}"
        ) from error
    if isinstance(answer, tuple | list) and len(answer) == 2 and hasattr(answer[1], "__len__"):
        values, priors = answer
        # Two values, each in a row of its own or an array without axes, are no such pair.
        if len(leaves) != 2 or np.size(_numbers(values, "values")) != 1:
            return Scores(_values(leaves, values), _priors(leaves, priors))
    return Scores(_values(leaves, answer), None)


def _text(leaves: Leaves, row: int) -> str:
    return repr(leaves._rules.format(leaves._states[row]))


def _numbers(given: Any, what: str) -> Array:
    try:
        numbers = np.asarray(given)
    except Exception as error:  # a library's own array may raise anything
        raise EvaluatorError(f"The evaluator's {what} are no array of numbers: {error}") from error
    if numbers.dtype.kind not in "biuf":
        raise EvaluatorError(f"The evaluator's {what} must be numbers, not {reprlib.repr(given)}.")
    return numbers.astype(np.float64)


def _values(leaves: Leaves, given: Any) -> Array:
    values = _numbers(given, "values")
    if values.shape not in ((len(leaves),), (len(leaves), 1)):
        raise EvaluatorError(
            f"The evaluator must return a value for each leaf, in the shape ({len(leaves)},), "
            f"and returned the shape {values.shape}."
        )
    values = values.ravel()
    if not (within := np.abs(values) <= 1 + ROUNDING).all():
        row = int(within.argmin())
        raise EvaluatorError(
            f"The evaluator returned the value {values[row]} for position {_text(leaves, row)}. "
            "Values lie between -1 and 1."
        )
    return np.minimum(np.maximum(values, -1), 1)


def _flattened(leaves: Leaves, given: Any) -> Array:
    """Priors come as a row for each leaf, or already as all those rows end to end."""
    counts = leaves._found.counts
    if getattr(given, "shape", None) == (counts.sum(),) and getattr(given, "dtype", None) != "O":
        return _numbers(given, "priors")
    try:
        lengths = list(map(len, given))
    except TypeError:
        lengths = []
    if len(lengths) != len(leaves):
        raise EvaluatorError(
            f"The evaluator's priors have the wrong shape: for each of the {len(leaves)} leaves, "
            "give a list or array with a number for each of its moves."
        )
    if (wrong := counts != lengths).any():
        row = int(wrong.argmax())
        raise EvaluatorError(
            f"The evaluator's priors have the wrong shape: position {_text(leaves, row)} has "
            f"{counts[row]} moves in leaves.moves, and got {lengths[row]} priors."
        )
    if not {dict, set}.isdisjoint(map(type, given)):
        raise EvaluatorError("The evaluator's priors must be lists or arrays, laid out as moves.")
    flat = _numbers(list(chain.from_iterable(given)), "priors")
    if flat.ndim != 1:
        raise EvaluatorError("The evaluator's priors have the wrong shape: each must be a number.")
    return flat


def _priors(leaves: Leaves, given: Any) -> Array:
    counts, flat = leaves._found.counts, _flattened(leaves, given)
    rows = np.repeat(np.arange(len(leaves)), counts)
    totals = np.bincount(rows, np.where(flat >= 0, flat, np.nan))
    if not (usable := (totals > 0) & (totals < np.inf)).all():
        row = int(usable.argmin())
        raise EvaluatorError(
            f"The evaluator returned the priors {reprlib.repr(flat[rows == row].tolist())} for "
            f"position {_text(leaves, row)}. They must be finite, not negative, and not all 0."
        )
    priors = np.empty(len(flat))
    priors[leaves._order] = flat / totals[rows]
    return priors
