"""Compiled probes that list all of a position's children first, for games of bounded length."""
