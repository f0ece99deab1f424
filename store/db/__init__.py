"""The schema, connections, and bulk reads and writes: the only SQL."""
