"""Plots that only the lessons draw."""
