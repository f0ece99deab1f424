"""Chess."""

from .game import load

__all__ = ["load"]
