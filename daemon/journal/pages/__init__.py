"""Storing pages, and what people do to their lines."""
