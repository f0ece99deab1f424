"""Python to machine code, with Python's meaning. `docs/architecture.md` has the design.

`program.translate` gives a function's LLVM text, and `machine` makes that callable.
"""
