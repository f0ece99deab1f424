"""Probes of the built-in games that say all about a position's children in one call."""
