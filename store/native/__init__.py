"""Numba's decorators and cache, and the small parts that kernels are built from."""
