"""UCT on the stored graph."""
