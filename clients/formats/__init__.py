"""Pages as other tools keep them: PAGE, ALTO, their exports, and PDFs of scans."""
