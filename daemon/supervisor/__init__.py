"""Which hands are in memory, their workers, and what happens when one fails."""
