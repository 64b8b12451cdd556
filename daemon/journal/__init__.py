"""The journal: its schema, its migrations and its queries."""
