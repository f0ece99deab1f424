"""The working set, propagation and finality: arrays, and no games."""
