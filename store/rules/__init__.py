"""What a game is: the interface, identity, loading, and the adapters for users' classes."""
