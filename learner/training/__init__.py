"""From labelled images to a fitted model."""
