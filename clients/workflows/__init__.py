"""The jobs that the command line and the desk share."""
