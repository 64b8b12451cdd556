"""Requests to read, their events, which readings are out of date, and search."""
