"""From the paths that people name to pages, labelled images and lexicons."""
