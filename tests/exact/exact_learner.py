"""A learner for print, which is instant and exact, so that no test depends on a model's guesses.

It parts letters and words at white columns, and reads a letter as the newest label of that shape
says, or else as `?`. Its second alternative is a digest of its whole state. A refit is due at the
1st, 2nd, 4th, 8th… label.

| to make it                        | give it                                              |
| --------------------------------- | ---------------------------------------------------- |
| raise, crash or hang as it learns | the label `raise`, `crash` or `hang`                 |
| do so as it reads                 | an image whose first pixel has the grey in `FAULTS`  |
| take time, but no CPU             | the label `slow`                                     |
| set a label aside                 | a blank image; `late` until a refit; `odd` after one |
| crash in every refit              | a file `broken-refit` in $TRAPS                      |
| stop at a point                   | a file `armed-POINT` in $TRAPS, as `Traps` makes it  |
"""

import hashlib
import os
import signal
import threading
import time
import zlib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from copista.learner import results
from copista.learner.errors import BadModel, Misfit, Unsupported
from copista.learner.imaging.decoding import pixels
from copista.learner.language.codes import language_code
from copista.learner.settings import Settings
from copista.learner.style import Style, shipped_measure
from copista.learner.text import GAP, bare, graphemes

FAULTS = {201: "raise", 202: "crash", 203: "hang"}
SPACE = 0.45
"""The narrowest space, as a share of the lowest letter's height."""
ALIKE = 30
"""The most by which two shapes of one letter differ, in mean grey."""


class Label(msgspec.Struct):
    number: int
    text: str
    shapes: list[bytes]
    style: Style | None


class State(msgspec.Struct):
    settings: Settings
    labels: dict[str, Label] = {}
    lexicons: dict[str, list[str]] = {}
    texts: dict[str, str] = {}
    taught: int = 0
    start: int = 0
    due: int = 0
    fitted: int = 0
    """How many labels had been taught when the last refit fell due."""


class Hand:
    def __init__(self, settings=None, start=None):
        self.settings = settings or Settings()
        if self.settings.language:
            language_code(self.settings.language)
        self.state = State(self.settings, start=zlib.crc32(start or b""))
        self.progress = 0
        self.hurried = self.abandoned = False

    @property
    def labels(self):
        return list(self.state.labels)

    @property
    def classes(self):
        return len({sign for label in self._learned() for sign in _signs(label.text)})

    @property
    def support_vectors(self):
        return sum(len(label.shapes) for label in self._learned())

    @property
    def scribes(self):
        return list(dict.fromkeys(label.style for label in self._learned() if label.style))

    @property
    def settled(self):
        return self.state.fitted == self.state.due

    @property
    def set_aside(self):
        labels = self.state.labels.copy().items()
        return {name: "it does not fit" for name, label in labels if self._is_aside(label)}

    def settle(self):
        while not self.settled:
            due = self.state.due
            self._trap("refit")
            if Path(os.environ["TRAPS"], "broken-refit").exists():
                _misbehave("crash")
            self.state.fitted = due
        self.hurried = False

    def hurry(self):
        self.hurried = True

    def abandon(self):
        self.abandoned = True

    def learn(self, image, text, unit="word", *, label, page=None):
        self._check(unit)
        self._trap("learn")
        grey, state = pixels(image), self.state
        before = self._read(grey, unit)
        shapes = [_shape(grey, box) for word in _words(grey) for box in word]
        state.taught += 1
        state.labels.pop(label, None)
        state.labels[label] = Label(state.taught, text, shapes, page and page.style)
        if state.taught.bit_count() == 1:
            state.due = state.taught
        _misbehave(text)
        return results.Lesson(label, before)

    def forget(self, *labels):
        for label in labels:
            self.state.labels.pop(label, None)

    def set_lexicon(self, name, words):
        self.state.lexicons[name] = list(words)

    def set_text(self, name, text):
        self.state.texts = {k: v for k, v in (self.state.texts | {name: text}).items() if v}

    def read(self, image, unit, *, lexicon=None, closed=False, language=None, **given):
        self._check(unit)
        assert not self.hurried
        if language:
            language_code(language)
        grey = pixels(image)
        _misbehave(FAULTS.get(grey[0, 0]))
        own = [word for label in self._learned() for word in label.text.split()]
        choices = (self.state.lexicons[lexicon] if lexicon else own) if closed else []
        result = self._read(grey, unit, choices)
        if expect := given.get("expect"):
            if len(expect.split()) != len(_words(grey)):
                raise Misfit("the text does not fit")
            words = zip(result.words, expect.split(), strict=False)
            return replace(result, text=expect, words=[replace(w, text=t) for w, t in words])
        prefix = given.get("prefix") or ""
        return replace(result, text=prefix + result.text[len(prefix) :])

    @staticmethod
    def survey(lines):
        """A page is in English if it has an even number of lines, and otherwise in French.

        One scribe starts in the left half of a line, and another in its right half.
        """
        inks = [pixels(line) < 100 for line in lines]
        spread = np.sqrt(shipped_measure().variances[0])
        mean = 2 * spread * (1 if any(ink[:, : ink.shape[1] // 2].any() for ink in inks) else -1)
        style = Style(tuple(mean.tolist()), 1000.0) if inks else None
        return results.Survey("fr" if len(inks) % 2 else "en", 1.0, len(inks) > 3, style)

    def suspects(self, count):
        aside, found = self.set_aside, []
        for name, label in self.state.labels.copy().items():
            reading = "".join(self._letter(shape, but=label) for shape in label.shapes)
            doubt = Levenshtein.normalized_distance(reading, _signs(label.text))
            found.append(results.Suspect(name, 1.0 if name in aside else doubt, reading))
        return sorted(found, key=lambda suspect: -suspect.doubt)[:count]

    def save(self, file, labels=True):
        file.write(zlib.compress(msgspec.msgpack.encode(self.state)))
        self._trap("checkpoint")

    def export(self, **facts):
        from copista.learner import start_file
        from copista.learner.engines.default.model import Model

        start = Model.untaught(self.settings).as_start(None)
        return start_file.pack(start_file.Facts(labels=len(self.labels), **facts), [start])

    @classmethod
    def load(cls, path, refit=True):
        hand = cls()
        if isinstance(path, Path) and path.parent.name == "named":
            hand._trap("restore")
        data = path.read_bytes() if isinstance(path, Path) else path.read()
        try:
            hand.state = msgspec.msgpack.decode(zlib.decompress(data), type=State)
        except zlib.error as error:
            raise BadModel(f"the saved model is damaged ({error})") from error
        hand.settings = hand.state.settings
        return hand

    def _check(self, unit):
        if unit == "line" and self.settings.preset == "thesis":
            raise Unsupported("the thesis preset takes no line")

    def _is_aside(self, label):
        refitted = label.number <= self.state.fitted
        return not label.shapes or label.text == ("odd" if refitted else "late")

    def _learned(self):
        return [label for label in list(self.state.labels.values()) if not self._is_aside(label)]

    def _letter(self, shape, but=None):
        choices = [
            (np.abs(_greys(known) - _greys(shape)).mean(), -label.number, sign)
            for label in self._learned()
            if label is not but and len(signs := _signs(label.text)) == len(label.shapes)
            for known, sign in zip(label.shapes, signs, strict=True)
        ]
        return min([*choices, (ALIKE, 0, "?")])[2]

    def _read(self, grey, unit, choices=()):
        words = []
        for boxes in _words(grey):
            letters = [results.Character(self._letter(_shape(grey, b)), 0.9, b) for b in boxes]
            read = "".join(letter.text for letter in letters)
            text = min(choices, key=lambda word: Levenshtein.distance(word, read), default=read)
            box = (boxes[0][0], min(b[1] for b in boxes), boxes[-1][2], max(b[3] for b in boxes))
            words.append(results.Word(text, 0.9, box, (), tuple(letters), ()))
        text = " ".join(word.text for word in words)
        state = hashlib.sha256(msgspec.msgpack.encode(self.state)).hexdigest()
        return results.Transcription(
            text,
            0.9,
            (results.Alternative(text, 0.9), results.Alternative(state, 0.0)),
            tuple(letter for word in words for letter in word.characters),
            tuple(words) if unit == "line" else (),
            msgspec.msgpack.encode([(word.text, word.box[0], word.box[2]) for word in words]),
        )

    def _trap(self, point):
        """The first worker to come renames `armed-POINT`, and stays while that file exists."""
        sprung = Path(os.environ["TRAPS"], f"sprung-{point}")
        try:
            sprung.with_name(f"armed-{point}").rename(sprung)
        except FileNotFoundError:
            return
        while sprung.exists() and not (self.abandoned and point == "refit"):
            self.progress += 1
            time.sleep(0.02)


def warm_up():
    """There is nothing to compile."""


def search(query, traces, follows=()):
    wanted, hits = bare(query).split(), []
    for index, words in enumerate(map(msgspec.msgpack.decode, traces)):
        for run in zip(*(words[start:] for start in range(len(wanted))), strict=False):
            if [bare(text) for text, _, _ in run] == wanted:
                place = {"left": run[0][1], "right": run[-1][2], "divided": False}
                hits.append(SimpleNamespace(index=index, confidence=0.9, **place))
    return hits


LANES = 128


def sketch_of(traces):
    return msgspec.msgpack.encode(traces)


def ceilings(query, sketches):
    pages = map(msgspec.msgpack.decode, sketches)
    return [[0.9 * bool(line and search(query, [line])) for line in page] for page in pages]


def most_instructive(traces, count):
    return list(range(len(traces)))[:count]


def _misbehave(fault):
    if fault == "raise":
        raise ZeroDivisionError
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault in ("hang", "slow"):
        threading.Event().wait(0.7 if fault == "slow" else None)


def _signs(text):
    return [] if GAP in text else graphemes(text.replace(" ", ""))


def _words(grey):
    """The boxes of each word's letters."""
    ink, boxes, words = grey < 100, [], []
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False))
    for x0, x1 in edges.reshape(-1, 2).tolist():
        rows = np.flatnonzero(ink[:, x0:x1].any(axis=1)).tolist()
        boxes.append((x0, rows[0], x1, rows[-1] + 1))
    space = SPACE * min((y1 - y0 for _, y0, _, y1 in boxes), default=0)
    for box in boxes:
        if not words or box[0] - words[-1][-1][2] > space:
            words.append([])
        words[-1].append(box)
    return words


def _shape(grey, box):
    return Image.fromarray(grey).crop(box).resize((8, 8), Image.Resampling.BOX).tobytes()


def _greys(shape):
    return np.frombuffer(shape, np.uint8).astype(int)
