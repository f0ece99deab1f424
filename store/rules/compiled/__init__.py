"""Plain classes that `negastore.compiled` hands to Numba.

`adapter` is their `Rules`, and needs Numba only through `program`, which wraps the class's methods
as kernels over the rows of a `layout`. Numba compiles the methods by way of `functions`, where
`rewriting` freezes `constants` and `checks` makes integers safe. `trial` compares the two classes.
"""
