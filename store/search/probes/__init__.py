"""In-memory searches, which keep nothing lasting and give evidence."""

from ...rules.interface import Rules
from .prober import Probed, Prober, Question

__all__ = ["Probed", "Prober", "Question", "can_probe", "prober_for"]


def can_probe(rules: Rules) -> bool:
    kernels = None if rules.identity.loops else rules.kernels
    return kernels is not None and kernels.max_plies is not None


def prober_for(rules: Rules, memory: int) -> Prober | None:
    """The kind that suits a game's abilities, with a table of at most `memory` bytes."""
    if not can_probe(rules):
        return None
    from .compiled import CompiledProber

    return CompiledProber(rules, memory)
