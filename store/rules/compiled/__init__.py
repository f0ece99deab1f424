"""Plain classes that `negastore.compiled` hands to the compiler.

`adapter` is their `Rules`. `program` chooses `layouts` for positions and moves, by `fitting` them
to `samples`, and has the `entries` compiled. A `machine` runs those through `drivers`, `trial`
compares it with Python, and `widening` is what happens when a position does not fit.
"""
