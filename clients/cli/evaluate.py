"""The command that measures error rates, with a hand of its own and no daemon."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from copista.clients.batch.records import Written
from copista.clients.cli.options import Characters, Closed, Hand, Json, Language, Lexicon, State
from copista.clients.cli.terminal import Failures, counted, note, percent, print_json, progress
from copista.clients.files.lessons import Piece, find_lessons, pieces
from copista.clients.files.samples import Sample
from copista.clients.files.text import BadFile, read_lexicon
from copista.clients.formats.marks import GAP
from copista.clients.formats.source import Source
from copista.clients.scores import Scores
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND, Unit

if TYPE_CHECKING:
    from copista.learner.imaging.decoding import Grey, Picture

LEXICON = "evaluation"


@dataclass(frozen=True)
class _Case:
    place: str
    text: str
    unit: Unit
    load: Callable[[], "Picture"]


def evaluate(
    train: Annotated[
        list[Path],
        typer.Option(metavar="PATH", help="Labelled images or pages to learn. Repeatable."),
    ],
    test: Annotated[
        list[Path],
        typer.Option(metavar="PATH", help="Labelled images or pages to read. Repeatable."),
    ],
    characters: Characters = False,
    json: Json = False,
    lexicon: Lexicon = None,
    closed: Closed = False,
    language: Language = None,
    engine: Annotated[str, typer.Option(metavar="NAME", help="The learner to use.")] = "svm",
    preset: Annotated[str, typer.Option(metavar="NAME", help="Its settings.")] = "default",
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Teach a fresh hand, and print its error rates on other images. Changes no saved hand."""
    from copista.learner import errors
    from copista.learner.hand import Hand as Model
    from copista.learner.hand import warm_up
    from copista.learner.settings import Settings

    try:
        settings = msgspec.convert({"engine": engine, "preset": preset}, Settings)
    except msgspec.ValidationError as error:
        raise Refused("unsupported", f"no such engine or preset: {error}") from None
    failures = Failures()
    words = read_lexicon(lexicon) if lexicon else None
    lessons = failures.sift(_cases(train, characters, Written(state)))
    questions = failures.sift(_cases(test, characters, Written(state)))
    if partial_labels := sum(GAP in case.text for case in questions):
        note(f"Not scored, for gaps in the text: {counted(partial_labels, 'test label')}.")
        questions = [case for case in questions if GAP not in case.text]
    if not (lessons and questions):
        raise BadFile("nothing to evaluate; --train and --test each need a labelled image")

    note("Starting the learner; the first time, compiling it takes up to a minute.")
    warm_up()
    model, scores = Model(settings), Scores()
    if words:
        model.set_lexicon(LEXICON, words)

    def learn(sample: _Case) -> None:
        model.learn(sample.load(), sample.text, sample.unit)

    def score(sample: _Case) -> None:
        name = LEXICON if words else None
        reading = model.read(
            sample.load(), sample.unit, lexicon=name, closed=closed, language=language
        )
        scores.add(sample.text, reading.text)

    def each(samples: list[_Case], doing: str, step: Callable[[_Case], None]) -> int:
        """How many of the samples the step could use."""
        used = 0
        for sample in progress(samples, doing):
            try:
                step(sample)
                used += 1
            except BadFile as problem:
                failures.add(problem)
            except (errors.BadImage, errors.Misfit) as problem:
                odd_line = isinstance(problem, errors.Misfit) and sample.unit == "line"
                (note if odd_line else failures.add)(f"{sample.place}: {problem}")
            except errors.Unsupported as problem:
                raise Refused("unsupported", str(problem)) from None
        return used

    learned, tested = each(lessons, "Learning", learn), each(questions, "Reading", score)
    if tested and json:
        print_json({"wer": scores.wer, "cer": scores.cer, "train": learned, "test": tested})
    elif tested:
        print(
            f"WER {percent(scores.wer)}, CER {percent(scores.cer)} "
            f"on {counted(tested, 'image')}, after learning {learned:,}"
        )
    failures.exit_if_any()


def _cases(paths: list[Path], characters: bool, written: Written) -> Iterator[_Case | BadFile]:
    crops = lru_cache(1)(_crops)  # Cases come page by page, so only one page is held.
    for item in find_lessons(paths, characters=characters):
        if isinstance(item, Sample):
            yield _Case(str(item.path), item.text, item.unit, item.load)
        elif isinstance(item, BadFile):
            yield item
        else:
            try:
                yield from _page_cases(item, written, crops)
            except BadFile as problem:
                yield problem


def _page_cases(
    source: Source,
    written: Written,
    crops: Callable[[Source, tuple[Piece, ...]], list["Grey | None"]],
) -> Iterator[_Case]:
    from copista.learner.errors import Misfit

    page = source.page(written)
    if page is None:
        note(f"Skipped {source.name}: `evaluate` needs a page's lines, as PAGE or ALTO.")
        return
    if ours := sum(line.standing == "unconfirmed" for line in page.lines):
        note(f"{source.name}: left out {counted(ours, 'line')} that Copista itself wrote.")
    found = tuple(pieces(page))

    def load(number: int) -> "Picture":
        if (grey := crops(source, found)[number]) is None:
            raise Misfit("its outline holds nothing of the page")
        return grey

    for number, piece in enumerate(found):
        yield _Case(piece.place(source), piece.ink.label, piece.unit, partial(load, number))


def _crops(source: Source, found: tuple[Piece, ...]) -> list["Grey | None"]:
    from copista.learner.imaging.decoding import decode
    from copista.learner.layout.cropping import crop_lines
    from copista.learner.layout.page import Line

    shapes = [Line(piece.ink.polygon, getattr(piece.ink, "baseline", ())) for piece in found]
    return [crop.grey if crop else None for crop in crop_lines(decode(source.image()), shapes)]
