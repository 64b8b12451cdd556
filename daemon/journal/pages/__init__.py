"""Stores pages, and the changes that people make to their lines."""
