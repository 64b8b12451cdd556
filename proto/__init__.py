"""The wire protocol: messages, replies, errors, limits and socket addresses."""
