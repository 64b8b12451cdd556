"""From ink to a vector for each candidate character."""
