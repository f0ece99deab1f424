"""Python's and NumPy's functions, written in the Python that compiles.

None of this runs as Python. A test such as `isinstance` is decided while compiling, so a function
costs only the path that its arguments' types take. `NotImplemented` leaves the call to a table.
"""

from . import arrays, containers, iterators, lists, numbers, numpy_functions, strings

__all__ = ["arrays", "containers", "iterators", "lists", "numbers", "numpy_functions", "strings"]
