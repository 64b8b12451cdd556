"""The most that a message or a daemon may hold. More is refused as `too_large`."""

MESSAGE_BYTES = 32 << 20
FRAME_BYTES = 4 * MESSAGE_BYTES
"""Past this ZeroMQ drops the connection, so the sender cannot be told why."""
FIELD_BYTES = 64 << 10
"""For all of a message but its `image`, `data`, `words`, `blocks` or `xml`."""
IMAGE_PIXELS = 25_000_000
SCAN_PIXELS = 175_000_000
SCAN_BYTES = 900 << 20
LAYOUT_BYTES = 8 << 20
REGIONS = 50_000
"""In one document."""
TEXT_CHARACTERS = 1_000
META_BYTES = 4_096
META_DEPTH = 16
LEXICON_WORDS = 1_000_000
TEXT_WORDS = 1_000_000
"""In all of a hand's texts together."""
CHUNK_BYTES = 4 << 20
"""How much of a file one reply holds."""
PAGE_BYTES = 256 << 10
"""A page of a list ends with the item that takes it past this."""
CHECKPOINT_BYTES = 16 << 30
HITS = 5_000
"""How far down its hits a search can go, over all its replies."""
READS = 1_000_000
"""How many of the latest reads can be corrected, besides those sent with `keep`."""
TRANSCRIPTIONS = 100_000
"""How many of the latest transcriptions can be fetched again."""
