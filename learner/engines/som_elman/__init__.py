"""The method of Luna Pérez (2011): whole words, by a self-organising map and an Elman network."""
