"""Probes that call a game's own kernels: for values without loops, and for forced wins."""
