"""The processes that hold models. The front may import only `link` and `process` from here."""
