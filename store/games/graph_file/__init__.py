"""Games that a JSON file lists, node by node."""

from .game import load, restore

__all__ = ["load", "restore"]
