"""The journal: every entry, label and image, in SQLite. It is the truth; models are caches."""
