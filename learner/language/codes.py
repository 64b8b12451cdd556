"""Which languages can be named. This loads neither numba nor any language."""

from functools import lru_cache
from pathlib import Path

from copista.learner.errors import Unsupported

AUTO, NONE = "auto", "none"
SHIPPED = {
    "en": "English",
    "fr": "French",
    "es": "Spanish",
    "pt": "Portuguese",
    "it": "Italian",
    "de": "German",
    "nl": "Dutch",
    "la": "Latin",
}
FOLDER = Path(__file__).parent / "models"


def short_code(language: str) -> str:
    """The first part of a tag, in lower case."""
    return language.lower().replace("_", "-").split("-")[0]


@lru_cache(maxsize=64)  # Every read asks, and wordfreq lists its folder to answer.
def language_code(language: str) -> str:
    """`auto`, `none`, or the code for a tag such as `en` or `pt_BR`."""
    code = short_code(language)
    if code in (AUTO, NONE, *SHIPPED):
        return code
    problem = f"there is no model of the language {language!r:.80}; use auto, none or one of"
    try:
        import wordfreq
    except ImportError:
        raise Unsupported(
            f"{problem} {', '.join(SHIPPED)}, or install Copista's extra `languages` for others"
        ) from None
    if code not in (known := wordfreq.available_languages()):
        codes = ", ".join(sorted({*known, *SHIPPED}))
        raise Unsupported(f"{problem} {codes}, or give a text or lexicon in that language")
    return code
