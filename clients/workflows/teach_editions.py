"""Teaching a page from a text file, which does not say where its lines are."""

from collections.abc import Iterable
from itertools import groupby

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.workflows.add import store
from copista.clients.workflows.corrections import CorrectedPage
from copista.clients.workflows.editions import MATCH, MAX_CHARACTERS, distribute
from copista.clients.workflows.report import counted
from copista.clients.workflows.teach import Edition, PlannedLabel, Teacher
from copista.learner.text import GAP
from copista.proto.errors import Refused
from copista.proto.messages import Read
from copista.proto.replies import Transcription

LEAST_SHARE = 0.25
"""If fewer of an edition's words match, those that do may be chance, and none is taught."""


class _TooFew(BadFile):
    """Too little of an edition matches, which more teaching may change."""


def teach_editions(teacher: Teacher, editions: list[Edition]) -> None:
    """Each page is learned before the next is read. One that came too early gets another turn."""
    while editions:
        waiting: list[tuple[Edition, _TooFew]] = []
        for edition in teacher.report.progress(editions, "Aligning"):
            try:
                teacher.wait(teacher.teach(_matching(teacher, edition)))
            except _TooFew as problem:
                waiting.append((edition, problem))
            except BadFile as problem:
                teacher.report.add(problem)
        if len(waiting) == len(editions):
            for _, reason in waiting:
                teacher.report.add(reason)
            return
        editions = [edition for edition, _ in waiting]


def _matching(teacher: Teacher, edition: Edition) -> list[PlannedLabel]:
    client, note = teacher.client, teacher.report.remark
    name, words = edition.source.name, edition.text.split()
    if len(edition.text) > MAX_CHARACTERS:
        raise BadFile(f"{name}: its text has over {MAX_CHARACTERS:,} characters; give one page's")
    layout = store(client, edition.source, edition.page, merge=teacher.merge, leaf=False)
    if any(client.written(layout.document)):  # The text may be Copista's own, corrected.
        page = CorrectedPage(teacher, layout.document, edition.source.written, edition.confirm)
        if (lines := page.from_text(edition.source.text(), str(edition.source.txt))) is not None:
            return lines
    blocks = sorted(layout.blocks, key=lambda block: block.kind == "margin")
    ids = [line.id for block in blocks for line in block.lines if line.legible]
    readings = _read(client, ((id, None) for id in ids))
    shares = distribute(edition.text, [reading.text if reading else "" for reading in readings])
    given = [(n, ids[n], share) for n, share in enumerate(shares) if set(share.words) - {GAP}]
    checks = _read(client, ((id, " ".join(share.words)) for _, id, share in given))

    lessons, seen, doubted = [], set[int](), set[int]()
    for (number, id, share), check in zip(given, checks, strict=True):
        confidences = (w.confidence for w in (check.words if check else ()) if w.text != GAP)
        kept = [w if w != GAP and next(confidences, 0) >= MATCH else GAP for w in share.words]
        seen.update(share.places)
        doubted.update(place for place, word in zip(share.places, kept, strict=True) if word == GAP)
        reading = readings[number]
        # Someone's whole transcription of a line is worth more than a part of the edition's.
        whole = reading and reading.confirmed and GAP not in reading.text
        if set(kept) != {GAP} and not (whole and GAP in kept):
            text = " ".join(GAP if gap else " ".join(run) for gap, run in groupby(kept, GAP.__eq__))
            lessons.append(PlannedLabel(f"{name}#{number + 1}", text, "line", id))

    typed = {place for place, word in enumerate(words) if word != GAP}
    matched = (seen - doubted) & typed
    summary = (
        f"{name}: {len(matched):,} of the edition's {counted(len(typed), 'word')} match the ink"
    )
    if len(matched) < LEAST_SHARE * len(typed):
        raise _TooFew(
            f"{summary}, so none was taught; either the text is another page's, or "
            "the hand knows too little yet: first teach it a page or two with line transcriptions"
        )
    note(summary)
    for missed, run in groupby(range(len(words)), (typed - matched).__contains__):
        if missed:
            places = list(run)
            passage = " ".join(words[place] for place in places)
            note(f"{name}: not taught, at word {places[0] + 1}: {passage}")
    return lessons


def _read(client: Client, lines: Iterable[tuple[str, str | None]]) -> list[Transcription | None]:
    """Each line's reading, free or of an expected text; None where there can be none."""
    reads = (Read(target=id, expect=text, **client.head()) for id, text in lines)
    return [None if isinstance(each, Refused) else each for each in client.read_many(reads)]
