"""Which languages have word frequencies here. This loads neither numba nor the frequencies."""

from copista.learner.errors import Unsupported


def language_code(language: str) -> str:
    """wordfreq's code for a tag such as `en` or `pt_BR`."""
    try:
        import wordfreq
    except ImportError:
        raise Unsupported("word frequencies need Copista's extra `languages`; install it") from None
    known = wordfreq.available_languages()
    code = language.lower().replace("_", "-").split("-")[0]
    if code not in known:
        raise Unsupported(
            f"there are no word frequencies for {language!r:.80}; use one of "
            f"{', '.join(sorted(known))}, or give a text or lexicon in that language"
        )
    return code
