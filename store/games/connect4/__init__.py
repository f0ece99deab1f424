"""Connect Four, on a board of any size."""

from .game import Connect4

__all__ = ["Connect4"]
