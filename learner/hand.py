"""One scribe's handwriting, as learned so far."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np

from copista.learner import saved, start_file
from copista.learner.assistance.search import search
from copista.learner.direction import has_leftward, logical, reordered
from copista.learner.engines.default.engine import Reader
from copista.learner.engines.default.survey import survey
from copista.learner.engines.interface import Engine
from copista.learner.errors import Misfit, OtherVersion, Unsupported
from copista.learner.imaging.decoding import Picture, pixels
from copista.learner.language.codes import AUTO
from copista.learner.language.prior import Expectation
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.network.reader import starting_hand
from copista.learner.network.strip import HEIGHT
from copista.learner.network.tuning import Tuner
from copista.learner.results import Alternative, Lesson, Survey, Suspect, Transcription, Unit
from copista.learner.settings import Settings
from copista.learner.style import Style
from copista.learner.text import GAP, SPACE, as_written, graphemes, normalise


def _engine(settings: Settings, start: bytes | None) -> Engine:
    """Most hands use the default reader, so the others are imported only when asked for."""
    if settings.engine == "som-elman":
        from copista.learner.engines.som_elman.engine import SomElman

        return SomElman(settings)
    if settings.preset == "thesis":
        from copista.learner.engines.thesis.engine import Thesis

        return Thesis(settings)
    return Reader(settings, start_file.unpack(start)[1] if start else ())


class Hand:
    """Reads images from the start, and learns labelled ones one at a time.

    Once it is settled, its state depends only on the calls that changed it and on their order. One
    thread may learn, forget and save while another settles and any number read.

    >>> from copista.clients.demo.scribe import Scribe
    >>> scribe, hand = Scribe(), Hand()
    >>> image = scribe.write("ship")
    >>> hand.learn(image, "ſhip").before.text, hand.read(image).text
    ('ship', 'ſhip')
    """

    def __init__(self, settings: Settings | None = None, start: bytes | None = None) -> None:
        """`start` is what another hand's `export` gave, to begin with."""
        self.settings = settings or Settings()
        self.deferring = False
        """Whether refits are left to `settle`, which another thread may then call."""
        self._engine = _engine(self.settings, start)
        self._start, self._reads_only = start, False
        self._taught = 0
        self._labels: dict[str, int] = {}
        self._misfits: dict[str, str] = {}  # Labels that no refit could learn, and why.
        self._lexicons: dict[str, Lexicon] = {}
        self._texts: dict[str, str] = {}
        self._usual = Expectation.under(self.settings)

    @property
    def classes(self) -> int:
        return self._engine.classes

    @property
    def support_vectors(self) -> int:
        return self._engine.support_vectors

    @property
    def scribes(self) -> list[Style]:
        """The style of each scribe that it was taught. Other writing is read as if untaught."""
        return self._engine.scribes

    @property
    def progress(self) -> int:
        """A count that keeps rising during long work, for a watchdog."""
        return self._engine.progress

    @property
    def labels(self) -> list[str]:
        """The names of the labels that it holds, learned or not."""
        return [*self._labels, *self._misfits]

    @property
    def settled(self) -> bool:
        """Whether no refit is due or under way."""
        return self._engine.settled

    @property
    def set_aside(self) -> dict[str, str]:
        """The labels that the hand holds but has not learned so far, each with the reason."""
        reasons = self._engine.set_aside()
        labels = dict(self._labels).items() if reasons else ()
        return {label: reasons[n] for label, n in labels if n in reasons} | self._misfits

    def settle(self) -> None:
        """Run any refit that is due. Learning and reading may go on meanwhile."""
        self._engine.settle()

    @property
    def hurried(self) -> bool:
        """Whether it must settle before it reads, after `hurry`."""
        return self._engine.hurried

    def hurry(self) -> None:
        """Have an untaught hand learn nothing until `settle`, which then has the same result.

        Only the last refit and the labels after it take time. No `Lesson` has a reading meanwhile.
        """
        if self._taught:
            raise ValueError("only a hand that was never taught can hurry")
        self.deferring = True
        self._engine.hurry()

    def abandon(self) -> None:
        """End any refit of a hand that is about to be dropped."""
        self._engine.abandon()

    def learn(
        self,
        image: Picture,
        text: str,
        unit: Unit = "word",
        *,
        label: str | None = None,
        page: Survey | None = None,
    ) -> Lesson:
        """Learn that `image` shows `text`. A `label` that is in use is replaced.

        A label that does not fit its image is kept, and listed in `set_aside`. Give the `survey`
        of the image's `page`, if it has one, so that the label goes to that page's scribe.
        """
        self._check(unit)
        if self._reads_only:
            raise Unsupported("this hand was saved without its labels, so it can only read")
        if not text.replace(GAP, "").strip():
            raise Misfit("the label is empty; give the text that the image shows")
        text = reordered(as_written(text))
        if unit == "character" and len(graphemes(text)) > 1:
            raise Misfit(f"{text!r} is more than one character; teach it as a word")
        label = label or f"#{self._taught}"
        replaces = [self._labels[label]] if label in self._labels else []
        grey = pixels(image)
        try:
            if not text.replace(GAP, "").strip():
                raise Misfit("the label is all in square brackets or has no visible characters")
            lesson = self._taught, grey, text, unit, replaces, replace(self._usual, page=page)
            before = logical(self._engine.learn(*lesson))
        except Misfit as misfit:
            self.forget(label)
            self._misfits[label], before = str(misfit), self.read(grey, unit, page=page)
        else:
            self._labels[label] = self._taught
            self._misfits.pop(label, None)
        self._taught += 1
        if not self.deferring:
            self.settle()
        return Lesson(label, before)

    def forget(self, *labels: str) -> None:
        """Take labels back. Unknown ones are ignored, and many at once are quicker."""
        for label in labels:
            self._misfits.pop(label, None)
        if numbers := [self._labels.pop(label) for label in labels if label in self._labels]:
            self._engine.forget(numbers)
        if not self.deferring:
            self.settle()

    def set_lexicon(self, name: str, words: Iterable[str]) -> None:
        self._lexicons[name] = Lexicon(words)

    def set_text(self, name: str, text: str) -> None:
        """Have every read expect the language of a plain text. An empty one removes the name."""
        lines = (reordered(normalise(line)) for line in text.splitlines())
        self._use_texts({**self._texts, name: normalise(SPACE.join(lines))})

    def read(
        self,
        image: Picture,
        unit: Unit = "word",
        *,
        lexicon: str | None = None,
        closed: bool = False,
        language: str | None = None,
        expect: str | None = None,
        prefix: str | None = None,
        page: Survey | None = None,
    ) -> Transcription:
        """Transcribe an image, preferring the words of a `lexicon` and of a `language`.

        If `closed`, only the lexicon's words are allowed, or with no lexicon the hand's own.
        Given text to `expect`, it returns that text, and its confidence that the ink shows it.
        Given the `prefix` that a person has typed, it returns the best readings that start so.
        Give the `survey` of the image's `page`, if it has one, for that page's language and scribe.
        """
        self._check(unit)
        if expect := normalise(expect or ""):
            return logical(self._engine.compare(pixels(image), reordered(expect), unit, page))
        language = Expectation.under(self.settings, language).language
        words = None if lexicon is None else self._lexicons[lexicon]
        expectation = Expectation(words, language, closed, self._usual.text, page=page)
        if not (prefix and (typed := normalise(prefix))):
            return logical(self._engine.read(pixels(image), unit, expectation))
        typed += SPACE * prefix[-1].isspace()
        if not has_leftward(typed):
            completed = self._engine.complete(pixels(image), unit, expectation, typed)
            if not has_leftward(completed.text):
                return completed
        # What was typed does not lie at the left of the ink, so it can only choose among readings.
        read = logical(self._engine.read(pixels(image), unit, expectation)).alternatives
        fitting = tuple(other for other in read if other.text.startswith(typed))
        fitting = fitting or (Alternative(typed, 0.0),)
        return Transcription(fitting[0].text, fitting[0].confidence, fitting)

    @staticmethod
    def survey(lines: Iterable[Picture]) -> Survey:
        """Find a page's language and style from the images of its lines, whatever was taught."""
        return survey([pixels(line) for line in lines])

    def suspects(self, count: int = 20) -> list[Suspect]:
        """The labels that the hand most disagrees with, most suspect first."""
        opinions = self._engine.suspects()
        labels = dict(self._labels).items()  # A copy, since another thread may be learning.
        held = ((label, *opinions[number]) for label, number in labels if number in opinions)
        found = [Suspect(label, doubt, reordered(reading)) for label, doubt, reading in held]
        found += [Suspect(label, 1.0, "") for label in dict(self._misfits)]
        return sorted(found, key=lambda suspect: -suspect.doubt)[:count]

    def save(self, file: saved.File, *, labels: bool = True) -> None:
        """Write the whole hand, as an `.npz` file with no pickle.

        Without `labels`, the file has no label's image or text, and its hand can only read. It
        still has the counts of the labels' words and word pairs, and any lexicons and texts.
        """
        lexicons = {name: lexicon.words for name, lexicon in self._lexicons.items()}
        reads_only = self._reads_only or not labels
        held = ({}, {}) if reads_only else (self._labels, self._misfits)
        record = saved.Record(
            self.settings, self._taught, *held, lexicons, self._texts, self._start, reads_only
        )
        engine = self._engine
        saved.write(
            file,
            record,
            *(engine.for_reading() if reads_only else (engine.samples, engine.state())),
        )

    def export(
        self, *, cer: float | None = None, licence: str | None = None, credit: str | None = None
    ) -> bytes:
        """A file from which another hand can `start`. It holds no ink, label or word."""
        if not (starts := self._engine.starts()):
            raise Unsupported("this hand has no tuned network to give; first teach it a few lines")
        earlier = start_file.unpack(self._start)[0] if self._start else start_file.Facts()
        texts = [sample.text for sample in self._engine.samples]
        likeness, language = starts[0].likeness, self._usual.language
        if language == AUTO:
            language = (
                likeness.candidates[0]
                if likeness.characters and likeness.fit(likeness.candidates[0])
                else None
            )
        amounts = earlier.labels + len(texts), earlier.characters + sum(map(len, texts))
        terms = (
            licence or earlier.licence,
            "; ".join(filter(None, (credit, earlier.credit))) or None,
        )
        return start_file.pack(start_file.Facts(language, *amounts, cer, *terms), starts)

    @classmethod
    def load(cls, file: saved.File, *, refit: bool = True) -> Self:
        """Take up a saved hand.

        If another version of Copista saved it, the hand is refitted from the labels in the file,
        which takes as long as a refit. Without `refit`, such a file raises `OtherVersion`.
        """
        record, samples, state = saved.read(file)
        if state is None and (record.reads_only or not refit):
            raise OtherVersion("another version of Copista saved this model")
        hand = cls(record.settings, record.start)
        hand._reads_only = record.reads_only
        hand._taught, hand._labels, hand._misfits = record.taught, record.labels, record.misfits
        hand._lexicons = {name: Lexicon(words) for name, words in record.lexicons.items()}
        hand._use_texts(record.texts)
        if state is not None:
            hand._engine.restore(samples, state)
        elif samples:
            hand._engine.relearn(samples)
        return hand

    def _use_texts(self, texts: dict[str, str]) -> None:
        self._texts = {name: text for name, text in texts.items() if text}
        vocabulary = Vocabulary()
        vocabulary.add(*self._texts.values())
        self._usual = replace(self._usual, text=vocabulary if self._texts else None)

    def _check(self, unit: Unit) -> None:
        if unit not in self._engine.units:
            units = " or ".join(self._engine.units)
            name, reason = "thesis preset", "it has no class for a space"
            if self.settings.engine == "som-elman":
                name, reason = "som-elman engine", "it tells whole words apart and knows no letters"
            raise Unsupported(
                f"the {name} takes a {units}, not a {unit}, since {reason}; "
                "use the engine svm with the default preset"
            )


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, by teaching a throwaway hand."""
    grey = np.full((24, 48), 255, np.uint8)
    grey[6:18, 8:40:8] = grey[6:18, 9:40:8] = grey[12, 8:34] = 0
    hand = Hand(Settings(language="en"))
    hand.learn(grey, "mum")
    hand.forget(hand.learn(grey, "in").label)
    hand.read(grey, "character")
    search("mum", [hand.read(grey, "line").trace])
    hand.read(grey, prefix="m")
    hand.read(grey, expect="mum")
    network = starting_hand()
    Tuner(network, network.points).step(np.ones((HEIGHT, HEIGHT), np.float32), np.array([2]), 0.0)
