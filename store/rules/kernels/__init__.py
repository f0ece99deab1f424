"""Games written as Numba functions over packed positions."""
