"""The learner's version: a saved model is good only for the version that made it."""

VERSION = 4
"""Raise it with any change to what a hand saves, or to how it reads or learns. Every stored hand is
then refitted from its labels. `tests/learner/test_version.py` notices most such changes."""
