"""The explorer: a read-only web app on a store. Its modules need the `serve` extra."""
