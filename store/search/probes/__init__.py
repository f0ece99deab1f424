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
    assert rules.kernels is not None
    if rules.kernels.branch is not None:
        from .branching.prober import BranchingProber

        return BranchingProber(rules, memory)
    from .compiled.prober import ValueProber, WinProber

    return (WinProber if rules.identity.loops else ValueProber)(rules, memory)
