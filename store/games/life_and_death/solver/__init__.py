"""Solving a fight in memory: depth-first proof numbers, relevance zones and a small network."""

from .solver import FightSolver

__all__ = ["FightSolver"]
