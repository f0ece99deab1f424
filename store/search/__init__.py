"""The searches, and the loop that runs them in batches."""
