"""The bytes of a text file."""

import io
import unicodedata

import webencodings

from copista.clients.formats.errors import BadFile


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
