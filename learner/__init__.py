"""Pixels to text, with no sockets or clocks."""
