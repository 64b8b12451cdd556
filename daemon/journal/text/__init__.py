"""What each line says: its labels, and the machine's reading where it has none."""
