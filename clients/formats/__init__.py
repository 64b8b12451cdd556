"""PAGE, ALTO, PDF, TEI, Word and sheets: bytes to records, and back."""
