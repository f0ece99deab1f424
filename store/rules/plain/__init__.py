"""Games written as plain Python classes."""
