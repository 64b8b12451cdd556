"""The desk: a local web page for transcribing, and the server between it and a daemon."""
