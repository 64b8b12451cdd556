"""Transcribing whole collections, in this process, on every core, or on a cluster."""
