"""Telling the author of a slow plain class that it would compile."""

import logging
import weakref
from contextlib import suppress

from ..checks.users import is_users
from ..interface import Rules
from ..plain.adapter import PlainRules
from .widening import Growth

SLOW_SECONDS = 20
_considered: weakref.WeakSet[type] = weakref.WeakSet()


def suggest_decorator(rules: Rules, seconds: float) -> None:
    """Once for each class, when a run has taken so long."""
    if seconds < SLOW_SECONDS or type(rules) is not PlainRules or not is_users(rules):
        return
    if (cls := type(rules.game)) not in _considered:
        from ...compiler.source import Sources
        from .program import translated

        _considered.add(cls)
        with suppress(Exception):
            translated(rules.interpreter, Growth(), Sources())  # type: ignore[attr-defined]
            logging.getLogger(__name__).warning(
                f"{cls.__name__} would run many times faster with @negastore.compiled above it. "
                "You can stop this run, add that line, and go on with the same store."
            )
