"""The starting hand's alphabet, and the sources' texts brought to one convention."""

import re
import string
import unicodedata

ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327\u0328"
SUPERSCRIPTS = "\u033e\u1dd1\u0363\u0364\u0365\u0366\u0367\u0368\u036b\u036c\u036d\u1de4"
ALPHABET = (
    " " + string.ascii_letters + string.digits + ".,:;-'\"()?!/&+=*%$£°¿¡ßæœø"
    "⁊¶÷ꝰꝑꝓꝗꝙꝯꝵłħđẜ" + ACCENTS + SUPERSCRIPTS
)
"""Code points in NFD. The network's class 0 is CTC's blank, and these follow."""

_SPELLINGS = str.maketrans(
    {
        **dict.fromkeys("’‘ʼ", "'"),
        **dict.fromkeys("«»“”„", '"'),
        **dict.fromkeys("¬–—_", "-"),
        **dict.fromkeys("^\u0307", ""),  # A caret only says that what follows is raised.
        **dict(zip("ſ·º|\uf1ac\u0304ᵃᵉⁱᵒᵗˢʳᵈᶜᵐ", "s.° ;\u0303aeiotsrdcm", strict=True)),
        "…": "...",
    }
)
_EDITORIAL = {"HTR-United/tapuscorpus": "_~"}
"""Signs that are editorial marks in one source only."""
_LOOSE_MARK = re.compile(f"(?:^| )[{ACCENTS}{SUPERSCRIPTS}]")
_CLASSES = {character: k for k, character in enumerate(ALPHABET, 1)}


def cleaned(text: str, repository: str = "") -> str | None:
    """A line's text in the alphabet, or `None` if it has editorial marks or rarer signs."""
    if any(sign in text for sign in _EDITORIAL.get(repository, "")):
        return None
    text = " ".join(unicodedata.normalize("NFD", text).translate(_SPELLINGS).split())
    return text if text and set(text) <= _CLASSES.keys() and not _LOOSE_MARK.search(text) else None


def classes(text: str) -> list[int]:
    return [_CLASSES[character] for character in text]
