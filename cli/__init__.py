"""The command line and the explorer, built on the public API alone."""

from .app import main

__all__ = ["main"]
