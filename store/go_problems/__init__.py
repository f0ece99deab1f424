"""Solving a life-and-death problem for every first move."""

from .solution import FirstMove, Framing, Solution
from .solving import tsumego

__all__ = ["FirstMove", "Framing", "Solution", "tsumego"]
