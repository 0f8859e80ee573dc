"""Gaussian mixtures and the factor analysers built on them."""
