"""Sockets, keys, rights, the stream, events, and what monitors hear."""
