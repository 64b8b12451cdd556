"""Teaching a corrected `xlsx` or `csv` file, whose rows name their pages."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.files import folded
from copista.clients.inputs.source import Source
from copista.clients.inputs.spreadsheets import Sheet
from copista.clients.workflows.add import store
from copista.clients.workflows.corrections import CorrectedPage
from copista.clients.workflows.stored import stored_pages
from copista.clients.workflows.teach import Teacher
from copista.clients.workflows.written import Written


def teach_sheets(
    teacher: Teacher, sheets: Iterable[Sheet], scans: Iterable[Source], confirm: bool
) -> None:
    """A page is looked for among `scans`, and then among those that the hand has stored."""
    client, written = teacher.client, Written(lambda: teacher.client)
    given = {folded(source.within(source.stem)): source for source in scans}
    held = stored_pages(client) if client.hand in client.status().hands else {}
    stored = {folded(name): page.document for name, page in held.items()}

    def document_of(path: Path, name: str) -> str:
        if source := given.get(folded(name)):
            page = source.page()
            return store(
                client, source, page, merge=teacher.merge, leaf=False, with_text=True
            ).document
        if document := stored.get(folded(name)):
            return document
        raise BadFile(
            f"{path}: there is no page {name!r}; give the folder that you transcribed too"
        )

    # Every page is matched before any is learned, since learning changes the readings.
    lessons = []
    for path, pages in sheets:
        for name in teacher.report.progress(list(pages), "Matching"):
            try:
                document = document_of(path, name)
                record = written.of(partial(str, document))
                lessons += CorrectedPage(teacher, document, record, confirm).from_sheet(pages[name])
            except BadFile as problem:
                teacher.report.add(problem)
    teacher.wait(teacher.report.progress(teacher.teach(lessons), "Learning"))
