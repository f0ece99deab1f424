"""Certificates: proofs that `checker`, a program of its own, checks on a plain class.

`subject` is a game as the checker will see it, and writes the `file`. The walk goes through a proof
in `layers`, with the moves that `choosing` picks by a store's `knowledge` and by guesses at their
`sizes`. `transcript` repeats the checker's own walk.
"""
