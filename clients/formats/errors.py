"""What is raised for a user's file."""


class BadFile(ValueError):
    """A file, or a row of one, that cannot be used. The message says where, and what to do."""
