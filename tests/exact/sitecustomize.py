"""Puts `exact_learner` in the learner's place, in a daemon that has this folder on its path."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

import exact_learner

for name in ("hand", "assistance.search", "assistance.queue"):
    sys.modules[f"copista.learner.{name}"] = exact_learner

# Half of a daemon's start goes on the rest of `river.drift`, which brings scipy's statistics.
drift = sys.modules["river.drift"] = module_from_spec(find_spec("river.drift"))
drift.__getattr__ = lambda name: getattr(import_module("river.drift.adwin"), name)
