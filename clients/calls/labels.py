"""Teaching, reading and correcting."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from copista.clients.calls.connection import Connection, Image, image_bytes, portions
from copista.proto import limits, messages
from copista.proto.errors import Refused
from copista.proto.messages import Unit
from copista.proto.replies import (
    Added,
    Hit,
    Label,
    LabelPage,
    Receipt,
    Record,
    Region,
    Transcription,
    TranscriptionPage,
    Word,
)


class LabelCalls(Connection):
    def teach(
        self,
        image: Image,
        text: str,
        unit: Unit = "word",
        *,
        author: str | None = None,
        source: str | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label an image."""
        content = image_bytes(image)
        message = messages.Teach(content, text, unit, author, source=source, **self.head(id))
        return self._ask(message, Receipt)

    def read(
        self,
        image: Image,
        unit: Unit = "word",
        *,
        source: str | None = None,
        meta: dict[str, Any] | None = None,
        keep: bool = False,
        lexicon: str | None = None,
        closed: bool = False,
        language: str | None = None,
        after: int | None = None,
        expect: str | None = None,
        id: str | None = None,
    ) -> Transcription:
        """Transcribe an image, once the entry `after` is applied; or check it against `expect`."""
        options = (unit, source, meta, keep, lexicon, closed, language, after, expect)
        return self._ask(
            messages.Read(image_bytes(image), *options, **self.head(id)), Transcription
        )

    def teach_many(self, labels: Iterable[messages.Teach]) -> Iterator[Receipt | Refused]:
        """Each label's outcome, in order. A refusal is yielded, so that the rest go on."""
        return self._channel.exchange(labels, Receipt)

    def read_many(self, reads: Iterable[messages.Read]) -> Iterator[Transcription | Refused]:
        """Each read's outcome, in order. A refusal is yielded, so that the rest go on."""
        return self._channel.exchange(reads, Transcription)

    def correct(
        self,
        target: str,
        text: str,
        *,
        author: str | None = None,
        if_seq: int | None = None,
        seen: str | None = None,
        image: Image | None = None,
        id: str | None = None,
    ) -> Receipt:
        """Label the read, word or region `target`.

        With `if_seq`, or the text that was `seen`, it overwrites no later work: the refusal's
        `clash` then has both texts.
        """
        content = None if image is None else image_bytes(image)
        message = messages.Correct(target, text, author, if_seq, content, seen, **self.head(id))
        return self._ask(message, Receipt)

    def confirm(
        self, target: str | Transcription | Word | Region | Hit, *, author: str | None = None
    ) -> Receipt:
        """Accept the text that was shown. An id stands for the text of its last reply to anyone."""
        if isinstance(target, str):
            id, text = target, self.get(target).answered
        else:
            id, text = target.id, target.text
        return self.correct(id, text, author=author, seen=text)

    def shown(self, texts: Mapping[str, str]) -> None:
        """Note the text that a person was shown for each id, which `get` returns as `shown`."""
        for portion in portions(texts.items()):
            self._ask(messages.Shown(dict(portion), **self.head()), Added)

    def undo(self, target: str, *, id: str | None = None) -> Receipt:
        """Take back the teach, correction or removal of a line `target`."""
        return self._ask(messages.Undo(target, **self.head(id)), Receipt)

    def redo(self, target: str, *, id: str | None = None) -> Receipt:
        """Bring back the teach or correction `target`, beneath any newer label."""
        return self._ask(messages.Redo(target, **self.head(id)), Receipt)

    def retract(self, *, author: str | None = None, since: float | None = None) -> Receipt:
        """Take back every label by `author`, or given since a time, or both."""
        return self._ask(messages.Retract(author, since, **self.head()), Receipt)

    def labels(
        self,
        *,
        author: str | None = None,
        since: float | None = None,
        images: bool = False,
        damaged: bool = False,
    ) -> Iterator[Label]:
        """The labels in force, oldest first; with `images`, each has its image as a grey PNG.

        One that is damaged raises `Refused`, or with `damaged` is listed with its `damage`.
        """
        after: int | None = 0
        while after is not None:
            message = messages.Labels(author, since, images, after, damaged, **self.head())
            page = self._ask(message, LabelPage)
            yield from page.labels
            after = page.next

    def transcriptions(self, after: int = 0) -> Iterator[dict[str, Any]]:
        """The `transcription` events since the one whose `serial` is `after`.

        If older ones were dropped, it raises `Refused` after yielding all that are still held.
        """
        start: int | None = after
        complete = True
        while start is not None:
            page = self._ask(messages.Transcriptions(start, **self.head()), TranscriptionPage)
            yield from page.transcriptions
            start, complete = page.next, complete and page.complete
        if not complete:
            raise Refused(
                "gone", f"only the last {limits.TRANSCRIPTIONS:,} transcriptions are held"
            )

    def get(self, target: str) -> Record:
        """The image, text and labels of a read, teach or correction."""
        return self._ask(messages.Get(target, **self.head()), Record)
