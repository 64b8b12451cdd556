"""A hand's settings and checkpoints, and the hand as a whole."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from copista.clients.calls.connection import Connection, FilePath, new_id, portions
from copista.proto import limits, messages, wire
from copista.proto.replies import Added, HandSettings, Receipt, WrittenPage


class HandCalls(Connection):
    def settings(self) -> dict[str, Any]:
        """All of the hand's settings."""
        return self._ask(messages.Settings(**self.head()), HandSettings).settings

    def configure(self, /, **settings: Any) -> Receipt:
        """Change the named settings, and keep the rest."""
        return self._ask(messages.Configure(settings, **self.head()), Receipt)

    def lexicon(self, name: str, words: Iterable[str]) -> Receipt:
        """Set a list of words that a read can name."""
        return self._ask(messages.Lexicon(name, list(words), **self.head()), Receipt)

    def text(self, name: str, text: str) -> Receipt:
        """Have every read expect the language of a plain text. An empty one removes the name."""
        return self._ask(messages.Text(name, text.split(), **self.head()), Receipt)

    def texts(self) -> dict[str, int]:
        """How many words each of the hand's texts has."""
        return self._ask(messages.Settings(**self.head()), HandSettings).texts

    def checkpoint(self, name: str | None = None, *, new: bool = False) -> Receipt:
        """Name the hand's present state. With no name, the receipt's `name` is the daemon's.

        A name that is in use is refused if it must be `new`. Otherwise the older checkpoint stays,
        under the receipt's `previous`.
        """
        return self._ask(messages.Checkpoint(name, new, **self.head()), Receipt)

    def restore(self, name: str) -> Receipt:
        """Put a checkpoint in force. Restoring the receipt's `previous` reverses that."""
        return self._ask(messages.Restore(name, **self.head()), Receipt)

    def download(self, name: str, file: FilePath) -> None:
        """Write a checkpoint as a portable file, which appears only when it is whole."""
        self._fetch(Path(file), lambda offset: messages.Download(name, offset, **self.head()))

    def upload(self, file: FilePath, name: str | None = None) -> str:
        """Make a portable file one of the hand's checkpoints, and return its name to `restore`."""
        name = name or f"file-{new_id()}"
        size = Path(file).stat().st_size
        with Path(file).open("rb") as source:
            for offset in range(0, max(size, 1), limits.CHUNK_BYTES):
                data = source.read(limits.CHUNK_BYTES)
                self._ask(messages.Upload(name, data, size, offset, **self.head()), dict)
        return name

    def model(self) -> bytes:
        """The hand's model with every entry so far applied, for `Hand.load`. Nothing is stored."""
        name = new_id()
        return b"".join(self._chunks(lambda offset: messages.Model(name, offset, **self.head())))

    def backup(self, folder: FilePath) -> None:
        """Copy the whole journal, as at one moment, into a folder that can then be served."""
        path, name = Path(folder, wire.JOURNAL_FILE), new_id()
        if path.exists():
            raise FileExistsError(f"{folder} has a journal already; name a new folder")
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self._fetch(path, lambda offset: messages.Backup(name, offset, **self.head()), mode=0o600)

    def wrote(self, fingerprints: Iterable[str]) -> None:
        """Add to the record of what Copista wrote to files, which all hands share."""
        for portion in portions(fingerprints):
            self._ask(messages.Wrote(portion, **self.head()), Added)

    def written(self) -> Iterator[str]:
        """The fingerprints in that record."""
        after: int | None = 0
        while after is not None:
            page = self._ask(messages.Written(after, **self.head()), WrittenPage)
            yield from page.fingerprints
            after = page.next

    def copy(self, to: str) -> Receipt:
        """Start the hand `to` from this one's labels, settings, lexicons, texts and model."""
        return self._ask(messages.Copy(to, **self.head()), Receipt)

    def rename(self, to: str) -> Receipt:
        """Give the hand another name, which this client then uses."""
        receipt = self._ask(messages.Rename(to, **self.head()), Receipt)
        self.hand = to
        return receipt

    def remove(self, *, labels: int) -> Receipt:
        """Delete the hand for good, provided that it has exactly this many labels in force."""
        return self._ask(messages.Remove(labels, **self.head()), Receipt)
