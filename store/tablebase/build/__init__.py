"""Building a tablebase tier by tier, through sorted runs in scratch files.

Positions here are *keys*: the game's rows with each word's bytes reversed, so that keys compare
word by word as rows do byte by byte. Zero words at their end may be missing.
"""
