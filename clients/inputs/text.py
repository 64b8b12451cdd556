"""Text files: transcriptions, lexicons and running text."""

from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.formats.marks import visible
from copista.clients.formats.text import decode_text


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from None


def read_lexicon(path: Path) -> list[str]:
    """The distinct words of a file, which white space separates."""
    words = list(dict.fromkeys(visible(read_text(path)).split()))
    if not words:
        raise BadFile(f"{path}: the lexicon is empty; put one word on each line")
    return words


def read_prose(path: Path) -> str:
    """Running text, for the language model."""
    text = visible(read_text(path))
    if not text.strip():
        raise BadFile(f"{path}: the file has no text")
    return text
