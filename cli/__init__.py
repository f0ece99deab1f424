"""The command line and the explorer, built on the public API alone."""
