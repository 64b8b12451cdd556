"""Trains the networks that Copista ships. It is not installed."""
