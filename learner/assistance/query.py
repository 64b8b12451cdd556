"""What a search asks for, and whether a person's text has it."""

from collections.abc import Iterator, Sequence

import regex

from copista.learner.text import as_written, bare, is_mark, normalise, uncased

ANY = "*"
"""In a query, any letters of one word, or none."""
NOISE = 0.1
"""Hits that are less likely than this are left out by default. It was chosen on training pages."""

_PLAIN = regex.compile(r"[\p{L}\p{N} .,;:'-]*")


class Query:
    """Whole words in a row, in any case and punctuation.

    >>> Query("Sm*th!").is_in("to Mr. Smyth, then")
    True
    """

    def __init__(self, text: str) -> None:
        kept = "".join(sign for sign in uncased(text) if sign == ANY or not is_mark(sign))
        self.text = normalise(regex.sub(r"\*+", ANY, kept)) if bare(text) else ""
        """With no case, and with no punctuation but `ANY`. It is empty if it has no letter."""
        self.words = self.text.split()
        pattern = r"\S*".join(map(regex.escape, self.text.split(ANY)))
        self._pattern = regex.compile(rf"(?<!\S){pattern}(?!\S)")

    def is_in(self, label: str) -> bool:
        """Whether a label has the words, with its editorial marks or as the scribe wrote it."""
        forms = [label] if _PLAIN.fullmatch(label) else [label, as_written(label)]
        return bool(self.text) and any(self._pattern.search(bare(form)) for form in forms)

    def runs(self, words: Sequence[str]) -> Iterator[slice]:
        """Each shortest run of a line's words that has the query.

        >>> list(Query("the road").runs(["by the", "road", "home"]))
        [slice(0, 2, None)]
        """
        start = 0
        for stop in range(1, len(words) + 1):
            if self.is_in(" ".join(words[start:stop])):
                while self.is_in(" ".join(words[start + 1 : stop])):
                    start += 1
                yield slice(start, stop)
                start = stop
