"""Refusing an unknown language before it enters the journal, without loading the learner."""

from copista.proto.errors import Refused


def check(language: str) -> None:
    try:
        import wordfreq
    except ImportError:
        raise Refused(
            "unsupported", "word frequencies need Copista's extra `languages`; install it"
        ) from None
    known = wordfreq.available_languages()
    if language.lower().replace("_", "-").split("-")[0] not in known:
        raise Refused(
            "unsupported",
            f"there are no word frequencies for {language!r:.80}; use one of "
            f"{', '.join(sorted(known))}, or give a text or lexicon in that language",
        )
