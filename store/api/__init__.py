"""Store, Batch and their results, and answering questions."""
