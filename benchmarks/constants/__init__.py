"""Fitting the constants that depend on the shipped weights, on training pages alone."""
