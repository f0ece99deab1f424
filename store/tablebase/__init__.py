"""Building, reading and checking tablebases. Only reading does without Numba."""
