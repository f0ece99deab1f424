"""Plain classes that `negastore.compiled` hands to the compiler.

`adapter` is their `Rules`. `program` chooses `layouts` for positions and moves, by `fitting` them
to `samples`, and has the `entries` compiled. That is `kept` on disk. A `machine` runs them through
`drivers`, `trial` compares it with Python, and `widening` follows when a position does not fit.
"""
