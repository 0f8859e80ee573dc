"""Plots on paper, through matplotlib. It is slow to load, so import these only to print."""
