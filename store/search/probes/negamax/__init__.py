"""Compiled probes that play a move only when they try it, with or without loops."""
