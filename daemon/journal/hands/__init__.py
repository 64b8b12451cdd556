"""Hands, with their volumes, settings, word lists and checkpoints."""
