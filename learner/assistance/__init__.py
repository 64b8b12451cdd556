"""What helps a person transcribe: search, completion, and which labels to give or check."""
