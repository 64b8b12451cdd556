"""The most that one message may hold. More is refused as `too_large`."""

MESSAGE_BYTES = 32 << 20
FRAME_BYTES = 4 * MESSAGE_BYTES
"""Past this ZeroMQ drops the connection, so the sender cannot be told why."""
IMAGE_PIXELS = 25_000_000
TEXT_CHARACTERS = 1_000
META_BYTES = 4_096
META_DEPTH = 16
LEXICON_WORDS = 1_000_000
CHUNK_BYTES = 4 << 20
"""How much of a checkpoint file one `download` returns."""
CHECKPOINT_BYTES = 16 << 30
