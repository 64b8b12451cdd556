"""The most that a message or a daemon may hold. More is refused as `too_large`."""

MESSAGE_BYTES = 32 << 20
FRAME_BYTES = 4 * MESSAGE_BYTES
"""Past this ZeroMQ drops the connection, so the sender cannot be told why."""
IMAGE_PIXELS = 25_000_000
TEXT_CHARACTERS = 1_000
META_BYTES = 4_096
META_DEPTH = 16
LEXICON_WORDS = 1_000_000
CHUNK_BYTES = 4 << 20
"""How much of a file or a list one reply holds."""
CHECKPOINT_BYTES = 16 << 30
HANDS = 1_000
UNLABELLED_BYTES = 1 << 30
"""How much of the images that nobody has labelled or asked to keep is stored."""
READS = 1_000_000
"""How many of the latest reads can be corrected, besides those sent with `keep`."""
TRANSCRIPTIONS = 100_000
"""How many of the latest transcriptions can be fetched again."""
