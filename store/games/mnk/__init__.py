"""The m,n,k games: k in a row wins, on a board of m columns and n rows."""

from .game import Mnk

__all__ = ["Mnk"]
