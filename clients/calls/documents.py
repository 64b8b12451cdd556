"""Stored pages and their regions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from copista.clients.calls.connection import Connection, FilePath, Image, image_bytes, new_id
from copista.proto import limits, messages
from copista.proto.replies import (
    DocumentPage,
    Layout,
    Receipt,
    Summary,
    Transcription,
)


class DocumentCalls(Connection):
    def document(
        self,
        image: Image,
        blocks: list[messages.Block] | None = None,
        *,
        source: str | None = None,
        xml: bytes | None = None,
        replace: bool = False,
        merge: bool = False,
    ) -> Layout:
        """Store a page. With no `blocks`, it keeps the layout that it has, or one is found.

        With `replace`, the page's labels on regions that are not in its layout go out of force.
        With `merge`, the lines that people drew, removed or corrected stay as they are.
        """
        content, name = image_bytes(image), new_id()
        whole = len(content) <= limits.CHUNK_BYTES
        for offset in range(0, 0 if whole else len(content), limits.CHUNK_BYTES):
            data = content[offset : offset + limits.CHUNK_BYTES]
            self._ask(messages.Stage(name, data, len(content), offset, **self.head()), dict)
        sent, staged = (content, None) if whole else (None, name)
        page = messages.Document(sent, staged, source, blocks, xml, replace, merge, **self.head())
        return self._ask(page, Layout)

    def documents(self) -> Iterator[Summary]:
        """The hand's documents, oldest first."""
        after: int | None = 0
        while after is not None:
            page = self._ask(messages.Documents(after, **self.head()), DocumentPage)
            yield from page.documents
            after = page.next

    def layout(self, document: str) -> Layout:
        """A document's regions with their present text, and the XML that came with it."""
        return self._ask(messages.Layout(document, **self.head()), Layout)

    def scan(self, document: str, file: FilePath) -> None:
        """Write a document's image file, as it was sent."""
        self._fetch(Path(file), lambda offset: messages.Scan(document, offset, **self.head()))

    def draw(self, target: str, line: messages.Region, *, before: str | None = None) -> Receipt:
        """Add a line to a block, or to a document's last one. The receipt's `name` is its id."""
        return self._ask(messages.Draw(target, line, before, **self.head()), Receipt)

    def discard(self, target: str, *, id: str | None = None) -> Receipt:
        """Remove a document, whose labels stay, or one line together with its labels."""
        return self._ask(messages.Discard(target, **self.head(id)), Receipt)

    def read_region(self, target: str, **options: Any) -> Transcription:
        """Transcribe a region of a document, with the options of `read`."""
        return self._ask(messages.Read(target=target, **options, **self.head()), Transcription)

    def teach_region(self, target: str, text: str, *, author: str | None = None) -> Receipt:
        """Label a region of a document."""
        message = messages.Teach(text=text, author=author, target=target, **self.head())
        return self._ask(message, Receipt)
