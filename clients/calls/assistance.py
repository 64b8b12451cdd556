"""What a hand can do for the person who transcribes."""

from typing import Any

from copista.clients.calls.connection import Connection, Image, image_bytes
from copista.proto import messages
from copista.proto.replies import Alphabet, Hit, Hits, Letter, Suspect, Suspects, Transcription


class AssistanceCalls(Connection):
    def complete(
        self, prefix: str, *, target: str | None = None, image: Image | None = None, **options: Any
    ) -> Transcription:
        """The best reading that starts with `prefix`, with the options of `read`.

        Give an `image`, or as `target` the id of a read, word or region. Nothing is stored.
        """
        content = None if image is None else image_bytes(image)
        message = messages.Read(content, target=target, prefix=prefix, **options, **self.head())
        return self._ask(message, Transcription)

    def search(self, query: str, count: int = 100) -> list[Hit]:
        """The places that are likeliest to show `query`, however they were read, best first."""
        return self._ask(messages.Search(query, count, **self.head()), Hits).hits

    def queue(self, count: int = 20) -> list[Hit]:
        """The unconfirmed words and lines whose labels would teach most, best first."""
        return self._ask(messages.Queue(count, **self.head()), Hits).hits

    def suspects(self, count: int = 20) -> list[Suspect]:
        """The labels that the model most disagrees with, worst first."""
        return self._ask(messages.Suspects(count, **self.head()), Suspects).suspects

    def alphabet(self, samples: int = 3) -> list[Letter]:
        """Each learned character, with its count and up to `samples` cuts as PNG files."""
        return self._ask(messages.Alphabet(samples, **self.head()), Alphabet).letters
