"""Probes in Python, on a game's own objects."""
