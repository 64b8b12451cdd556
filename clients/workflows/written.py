"""The record of the lines that Copista wrote to files, so that no hand is taught its own readings.

The daemon keeps their fingerprints, by hand and scan. A scan is known by its document's id.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.source import Source
from copista.clients.launch import connect
from copista.clients.place import Place, Remote
from copista.proto import limits, wire
from copista.proto.errors import Refused
from copista.proto.folder import Folder


def document_id(image: bytes, name: str) -> str:
    """The id that a scan has in any hand. It follows from the pixels, so the scan is decoded."""
    from copista.learner.errors import BadImage
    from copista.learner.imaging.decoding import decode, digest

    try:
        return wire.document_id(digest(decode(image, limits.SCAN_PIXELS)))
    except BadImage as error:
        raise BadFile(f"{name}: {error}") from None


class Written:
    """The daemon is asked only when a page's text has to be judged."""

    def __init__(self, client: Callable[[], Client]) -> None:
        self._client = client
        self._of_scan = lru_cache(4)(lambda scan: set(client().written(scan)))

    @cached_property
    def _of_any_scan(self) -> set[str]:
        """Releases up to journal 2 did not note the scan."""
        return set(self._client().written(""))

    def of(self, scan: Callable[[], str]) -> "ScanRecord":
        return ScanRecord(self, cache(scan))

    def recorded(self, source: Source) -> Source:
        """A source that can tell Copista's lines from people's."""
        return replace(source, written=self.of(lambda: document_id(source.image(), source.name)))

    def has(self, scan: str, fingerprint: object) -> bool:
        return fingerprint in self._of_scan(scan) or fingerprint in self._of_any_scan

    def add(self, scan: str, fingerprints: Iterable[str]) -> None:
        """A key that may only read records nothing, so its files have only their own marks."""
        try:
            self._client().wrote(sorted(fingerprints), scan)
        except Refused as refusal:
            if refusal.code != "forbidden":
                raise
        self._of_scan.cache_clear()


class ScanRecord:
    """The fingerprints of one scan."""

    def __init__(self, written: Written, scan: Callable[[], str]) -> None:
        self._written, self._scan = written, scan

    def __contains__(self, fingerprint: object) -> bool:
        return self._written.has(self._scan(), fingerprint)


@contextmanager
def recording(state: Place) -> Iterator[Callable[[Source], Source]]:
    """`Written.recorded`, for a command that needs no daemon unless there is a record to ask."""
    if not isinstance(state, Remote):
        folder = Folder(state).path
        if not any((folder / name).exists() for name in (wire.JOURNAL_FILE, wire.WRITTEN_FILE)):
            yield lambda source: source
            return
    with ExitStack() as stack:
        yield Written(cache(lambda: stack.enter_context(connect(state)))).recorded
