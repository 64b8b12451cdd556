"""Copista's measured figures. Run `python -m benchmarks --help`."""
