"""The search that expands only what can still change its root."""
