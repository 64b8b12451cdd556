"""From a page scan to its lines, and from a line to its image."""
