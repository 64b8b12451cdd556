"""What each message does. `router.py` passes it to the module for its family."""
