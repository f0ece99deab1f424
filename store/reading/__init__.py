"""Answers from a snapshot of a store, read straight from its views without a working set."""
