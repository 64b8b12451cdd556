"""From an image file to upright ink of a standard size."""
