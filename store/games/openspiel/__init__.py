"""OpenSpiel's games."""

from .game import load

__all__ = ["load"]
