"""Life-and-death problems from SGF files, as games."""

from .loading import ProblemRules, load, restore

__all__ = ["ProblemRules", "load", "restore"]
