"""A module or folder for each game that ships."""
