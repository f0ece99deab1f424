"""Proving how long best play lasts, in games that are only won, drawn or lost."""
