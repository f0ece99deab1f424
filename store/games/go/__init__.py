"""Go on any rectangle of up to 128 points."""

from .game import Go

__all__ = ["Go"]
