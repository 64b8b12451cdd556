"""The default reader: a graph of candidate characters, scored and searched."""
