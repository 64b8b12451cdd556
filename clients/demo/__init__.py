"""The whole loop on a synthetic scribe, for people who have no images at hand yet."""
