"""The processes that hold models. The front imports none of the modules that learn."""
