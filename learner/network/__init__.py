"""The pretrained network: what it sees, how it runs, and how it is tuned to a hand."""
