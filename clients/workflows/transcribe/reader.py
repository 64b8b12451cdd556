"""Reading one page with a hand in this process."""

import io
from dataclasses import replace
from statistics import fmean

from threadpoolctl import threadpool_limits

from copista.clients.formats.model import Block, Line, Page, Points, Word, rectangle
from copista.clients.workflows.transcribe.job import Job, Reading, Unworkable
from copista.learner.errors import BadModel, Unsupported
from copista.learner.hand import Hand
from copista.learner.imaging.decoding import Grey, decode
from copista.learner.language.vocabulary import general_counts
from copista.learner.layout import page as layout
from copista.learner.layout.cropping import Crop, crop_lines
from copista.learner.layout.finding import find_layout
from copista.learner.layout.overlay import draw_overlay

LEXICON = "transcription"


class PageReader:
    def __init__(self, job: Job) -> None:
        threadpool_limits(1)  # Every core has a worker of its own.
        try:
            self._hand = Hand.load(io.BytesIO(job.model))
            if job.language:
                general_counts(job.language)
        except BadModel as error:
            raise Unworkable(
                "a worker cannot load the hand; it must run the daemon's version of Copista"
            ) from error
        except Unsupported as error:
            raise Unworkable(str(error)) from error
        self._job = replace(job, model=b"")
        if job.lexicon:
            self._hand.set_lexicon(LEXICON, job.lexicon)

    def read(self, image: bytes, page: Page | None) -> Reading:
        """Read the lines of `page`, or those that are found if it has none."""
        grey = decode(image)
        if page is None or not any(page.lines):
            page = _found(grey)
        crops = iter(crop_lines(grey, [_shape(line) for line in page.lines]))
        characters: list[Points] = []
        confidences: list[float] = []

        def read_line(line: Line, crop: Crop | None) -> Line:
            if crop is None or (line.text and not self._job.replace):
                return line
            result = self._hand.read(
                crop.grey,
                "line",
                lexicon=LEXICON if self._job.lexicon else None,
                closed=self._job.closed,
                language=self._job.language,
            )
            confidences.extend(word.confidence for word in result.words)
            if self._job.draw:
                characters.extend(tuple(crop.to_page(rectangle(*c.box))) for c in result.characters)
            words = tuple(
                Word(polygon=tuple(crop.to_page(w.outline)), text=w.text, confidence=w.confidence)
                for w in result.words
            )
            return replace(line, text=result.text, confidence=result.confidence, words=words)

        blocks = tuple(
            replace(block, lines=tuple(read_line(line, next(crops)) for line in block.lines))
            for block in page.blocks
        )
        page = replace(page, blocks=blocks)
        drawing = _drawing(grey, page, characters) if self._job.draw else None
        return Reading(page, fmean(confidences) if confidences else None, drawing)


def _found(grey: Grey) -> Page:
    blocks = (
        Block(
            kind=block.kind,
            polygon=tuple(block.polygon),
            lines=tuple(
                Line(polygon=tuple(line.polygon), baseline=tuple(line.baseline))
                for line in block.lines
            ),
        )
        for block in find_layout(grey)
    )
    return Page((grey.shape[1], grey.shape[0]), tuple(blocks))


def _shape(line: Line) -> layout.Line:
    return layout.Line(line.polygon, line.baseline)


def _drawing(grey: Grey, page: Page, characters: list[Points]) -> bytes:
    blocks = [layout.Block(b.kind, b.polygon, tuple(map(_shape, b.lines))) for b in page.blocks]
    words = [word.polygon for line in page.lines for word in line.words if word.polygon]
    picture = draw_overlay(grey, blocks, words=words, characters=characters)
    picture.save(file := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return file.getvalue()
