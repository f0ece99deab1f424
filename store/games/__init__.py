"""Games: the interface that searches see, and the games that come with the package."""
