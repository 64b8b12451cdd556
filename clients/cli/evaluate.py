"""The command that measures error rates, with a hand of its own and no daemon."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from copista.clients.cli.options import Characters, Closed, Hand, Json, Language, Lexicon, State
from copista.clients.cli.terminal import Failures, counted, note, percent, print_json, progress
from copista.clients.files.samples import Sample, find_samples
from copista.clients.files.text import BadFile, read_lexicon
from copista.clients.scores import Scores
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND

LEXICON = "evaluation"


def evaluate(
    train: Annotated[
        list[Path], typer.Option(metavar="PATH", help="Labelled images to learn. Repeatable.")
    ],
    test: Annotated[
        list[Path], typer.Option(metavar="PATH", help="Labelled images to read. Repeatable.")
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
    lessons = failures.sift(find_samples(train, characters=characters))
    questions = failures.sift(find_samples(test, characters=characters))
    if not (lessons and questions):
        raise BadFile("nothing to evaluate; --train and --test each need a labelled image")

    note("Starting the learner; the first time, compiling it takes up to a minute.")
    warm_up()
    model, scores = Model(settings), Scores()
    if words:
        model.set_lexicon(LEXICON, words)

    def learn(sample: Sample) -> None:
        model.learn(sample.load(), sample.text, sample.unit)

    def score(sample: Sample) -> None:
        name = LEXICON if words else None
        reading = model.read(
            sample.load(), sample.unit, lexicon=name, closed=closed, language=language
        )
        scores.add(sample.text, reading.text)

    def each(samples: list[Sample], doing: str, step: Callable[[Sample], None]) -> int:
        """How many of the samples the step could use."""
        used = 0
        for sample in progress(samples, doing):
            try:
                step(sample)
                used += 1
            except BadFile as problem:
                failures.add(problem)
            except (errors.BadImage, errors.Misfit) as problem:
                failures.add(f"{sample.path}: {problem}")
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
