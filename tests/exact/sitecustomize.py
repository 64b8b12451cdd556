"""Puts `exact_learner` in the learner's place, in a daemon that has this folder on its path."""

import sys

import exact_learner

for name in ("hand", "assistance.search", "assistance.sketch", "assistance.queue"):
    sys.modules[f"copista.learner.{name}"] = exact_learner
