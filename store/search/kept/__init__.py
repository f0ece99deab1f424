"""Probes' hard results in a store, so that a kill loses little and later questions start warm."""
