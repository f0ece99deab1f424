"""In-memory searches, which keep nothing lasting and give evidence."""

from ...rules.interface import Rules
from ...rules.prober import Probed, Prober, Question, Shortest
from .endless import EndlessError

__all__ = [
    "EndlessError",
    "Probed",
    "Prober",
    "Question",
    "Shortest",
    "must_end",
    "prober_for",
]


def must_end(rules: Rules) -> bool:
    """Whether a game is compiled, and bounds the length of its play."""
    kernels = None if rules.identity.loops else rules.kernels
    return kernels is not None and kernels.max_plies is not None


def prober_for(rules: Rules, memory: int) -> Prober:
    """The kind that suits a game's abilities, with a table of at most `memory` bytes."""
    if (own := rules.prober(memory)) is not None:
        return own
    if rules.objects is not None:
        from .interpreted.prober import InterpretedProber

        return InterpretedProber(rules, memory)
    if must_end(rules):
        from .alpha_beta.prober import AlphaBetaProber

        return AlphaBetaProber(rules, memory)
    from .negamax.prober import NegamaxProber

    return NegamaxProber(rules, memory)
