"""The file, its tables, and the rows that everything else stands on."""
