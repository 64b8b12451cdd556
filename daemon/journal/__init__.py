"""The journal: its schema, its migrations and its queries. Each row imports only rows below it.

| part                 | job                                                                  |
| -------------------- | -------------------------------------------------------------------- |
| `writes`, `outcomes` | A write becomes an entry; what came of each entry is kept.           |
| `pages/`             | Pages are stored, and people change their lines.                     |
| `reading/`           | Images are read, read again and searched.                            |
| `hands/`             | A hand has a volume of pages, settings, word lists and checkpoints.  |
| `text/`              | A line says its labels, or else the machine's reading.               |
| `storage/`           | The file is opened, migrated, checked and written.                   |
"""
