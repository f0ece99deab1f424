"""Every check of a store."""
