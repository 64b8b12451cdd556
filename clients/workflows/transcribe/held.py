"""The pages to transcribe that the hand has stored, with what people did to them since."""

import hashlib
from dataclasses import replace

from copista.clients.client import Client
from copista.clients.formats.model import Line, Page
from copista.clients.inputs.files import MAX_TEXT_BYTES
from copista.clients.inputs.source import Source
from copista.clients.workflows.report import Report
from copista.clients.workflows.stored import StoredPage
from copista.clients.workflows.transcribe.job import Job
from copista.clients.workflows.written import Written, document_id


class Held:
    def __init__(self, client: Client, written: Written, job: Job, report: Report) -> None:
        self._client, self._written, self._job, self._report = client, written, job, report
        pages = list(client.documents()) if client.hand in client.status().hands else []
        self._by_file = {page.scan: page.document for page in pages}
        self._sizes = {page.document: (page.width, page.height) for page in pages}

    def find(self, source: Source, image: bytes) -> StoredPage | None:
        """The stored page with a source's scan, unless the source has other XML than that page."""
        document = self._by_file.get(hashlib.sha256(image).hexdigest())
        if not document and self._sizes and source.size() in self._sizes.values():
            document = document_id(image, source.name)
        if document not in self._sizes:
            return None
        if source.xml and source.xml.read(MAX_TEXT_BYTES) != self._client.layout(document).xml:
            self._report.remark(
                f"{source.name}: transcribed from this file, which is not the one that is stored "
                "with its scan; `teach` it first to have the stored page's corrections too"
            )
            return None
        stored = StoredPage.fetch(self._client, self._written, document, source.within(source.stem))
        for problem in stored.damage():
            self._report.add(problem)
        return replace(stored, called=source.image_name)

    def page(self, stored: StoredPage) -> Page:
        """With options of its own, a job reads anew the lines that nobody has touched."""

        def to_read(line: Line) -> Line:
            is_guess = line.standing == "unconfirmed" and not line.basis
            return replace(line, text="", words=()) if is_guess else line

        page, job = replace(stored.page(), stored_as=None), self._job
        if not (job.lexicon or job.closed or job.language):
            return page
        blocks = (replace(each, lines=tuple(map(to_read, each.lines))) for each in page.blocks)
        return replace(page, blocks=tuple(blocks))
