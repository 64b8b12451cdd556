"""The daemon: a light front process, its journal, and a worker for each active hand."""
