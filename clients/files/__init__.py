"""The files that people hand to Copista: images, their labels, and lexicons."""
