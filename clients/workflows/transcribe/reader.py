"""Reading one page with a hand in this process."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from copista.clients.formats.model import Block, Line, Page, Points, Word, rectangle
from copista.clients.workflows.transcribe.job import Job, Reading, Unworkable
from copista.clients.workflows.trust import Evidence
from copista.learner.errors import BadModel, Unsupported
from copista.learner.hand import Hand
from copista.learner.imaging.decoding import Grey, decode, digest
from copista.learner.language.codes import NONE
from copista.learner.language.lattice import Lattice
from copista.learner.language.prior import Expectation, mix
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.layout import page as layout
from copista.learner.layout.cropping import Crop
from copista.learner.layout.cutting import cut_lines, find_blocks, uncovered
from copista.learner.layout.overlay import draw_overlay
from copista.learner.results import Survey
from copista.learner.scores import expected_errors
from copista.learner.scribes import likeliest
from copista.proto import limits, wire

LEXICON = "transcription"


def load_learner() -> None:
    """Load the networks and most of the kernels, which no job changes."""
    Hand().read(np.tile(np.array([0, 255, 255, 255], np.uint8), (32, 16)), "line", language=NONE)


def load_search() -> None:
    """Load the beam search alone, which takes a third of the time that reading takes to compile."""
    scores = np.zeros(1, np.float32)
    lattice = Lattice(("", " ", "a"), np.array([[0, 1, 2]]), scores, scores)
    lattice.readings(mix(lattice.characters, Vocabulary(), Expectation()), line=True)


class PageReader:
    def __init__(self, job: Job, threads: int = 1) -> None:
        """Several `threads` share a page's lines."""
        self._threads = threads
        threadpool_limits(1)  # Every core has a worker of its own.
        try:
            self._hand = Hand.load(io.BytesIO(job.model), refit=False) if job.model else Hand()
            self._language = Expectation.under(self._hand.settings, job.language).language or NONE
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
        """Read the lines of `page` that have no text, or with no page those that are found."""
        grey = decode(image, limits.SCAN_PIXELS)
        size = grey.shape[1], grey.shape[0]
        page = page or Page(size, tuple(map(_found, find_blocks(grey, 0))))
        shapes = [layout.Line(line.polygon, line.baseline) for line in page.lines]
        cut = cut_lines(grey, shapes, page.turn or 0, limits.IMAGE_PIXELS)
        characters: list[Points] = []

        def read_line(line: Line, crop: Crop | None) -> Line:
            if crop is None or (line.text and not self._job.replace):
                return line
            result = self._hand.read(
                crop.grey,
                "line",
                lexicon=LEXICON if self._job.lexicon else None,
                closed=self._job.closed,
                language=self._job.language,
                page=survey,
            )
            if self._job.draw:
                characters.extend(tuple(crop.to_page(rectangle(*c.box))) for c in result.characters)
            words = tuple(
                Word(polygon=tuple(crop.to_page(w.outline)), text=w.text, confidence=w.confidence)
                for w in result.words
            )
            line = replace(line, text=result.text, confidence=result.confidence, words=words)
            return replace(line, standing="unconfirmed", tags=())

        with ThreadPoolExecutor(self._threads) as threads:
            missed = threads.submit(uncovered, grey, shapes, cut)
            survey = threads.submit(Hand.survey, (crop.grey for crop in cut if crop)).result()
            lines = threads.map(read_line, page.lines, cut)
        blocks = tuple(replace(b, lines=tuple(islice(lines, len(b.lines)))) for b in page.blocks)
        page = replace(page, blocks=blocks)
        drawing = _drawing(grey, page, characters) if self._job.draw else None
        evidence = self._evidence(page, survey, missed.result())
        ours = (line for line in page.lines if line.standing == "unconfirmed")
        confidences = [
            w.confidence for line in ours for w in line.words if w.confidence is not None
        ]
        document = wire.document_id(digest(grey))
        return Reading(
            document, page, fmean(confidences) if confidences else None, evidence, drawing
        )

    def _evidence(self, page: Page, survey: Survey, missed: float | None) -> Evidence:
        ours = [line for line in page.lines if line.standing == "unconfirmed"]
        guesses = [word for line in ours for word in line.words if word.confidence is not None]
        characters = sum(len(line.text) for line in page.lines)
        scribe = likeliest(survey.style, self._hand.scribes) if survey.style else None
        return Evidence(
            characters,
            confirmed=characters - sum(len(line.text) for line in ours),
            errors=sum(expected_errors(word.text, word.confidence or 0) for word in guesses),
            language=survey.language_under(self._language),
            style=survey.style,
            scribe=None if scribe is None else self._hand.scribes[scribe],
            uncovered=missed,
            doubtful_rows=page.doubtful_rows,
        )


def _found(block: layout.Block) -> Block:
    lines = (Line(polygon=x.polygon, baseline=x.baseline) for x in block.lines)
    return Block(
        kind=block.kind,
        polygon=block.polygon,
        lines=tuple(lines),
        cell=block.cell,
        notes=tuple(block.notes),
    )


def _drawing(grey: Grey, page: Page, characters: list[Points]) -> bytes:
    blocks = [
        layout.Block(b.kind, b.polygon, tuple(layout.Line(x.polygon, x.baseline) for x in b.lines))
        for b in page.blocks
    ]
    words = [word.polygon for line in page.lines for word in line.words if word.polygon]
    picture = draw_overlay(grey, blocks, words=words, characters=characters)
    picture.save(file := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return file.getvalue()
