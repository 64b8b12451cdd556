"""Which spellings are likely, and the search that weighs them against the ink."""
