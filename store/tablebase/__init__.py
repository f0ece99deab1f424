"""The format of tablebases, and reading them without Numba. `build/` makes them."""
