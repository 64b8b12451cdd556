"""Cutting labelled words into characters, which the thesis does by hand."""
