"""Text files: transcriptions, lexicons and running text."""

import io
import unicodedata
from pathlib import Path

import webencodings

from copista.clients.formats.errors import BadFile
from copista.learner.text import visible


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


def decode_text(data: bytes, name: str) -> str:
    """The text of a Unicode file, in NFC, with every line ending as a line feed."""
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError:
        # A wrong guess at a legacy code page would teach wrong letters without a sign.
        raise BadFile(
            f"{name}: the text is not UTF-8; save it as UTF-8 (in Excel, as 'CSV UTF-8')"
        ) from None
    return unicodedata.normalize("NFC", io.StringIO(text, newline=None).read())
