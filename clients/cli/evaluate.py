"""The command that measures error rates, with hands of its own and no daemon."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from copista.clients.cli.options import Characters, Closed, Hand, Json, Language, Lexicon, State
from copista.clients.cli.terminal import (
    Failures,
    note,
    percent,
    print_json,
    print_row,
    progress,
)
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.text import read_lexicon, read_prose
from copista.clients.workflows.evaluate.cases import Case, find_cases
from copista.clients.workflows.evaluate.curve import PLOT_SUFFIXES, plot_curve
from copista.clients.workflows.evaluate.findings import SUREST
from copista.clients.workflows.evaluate.folds import Fold, hold_out, paging
from copista.clients.workflows.report import counted
from copista.clients.workflows.written import recording
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND

LEXICON = "evaluation"


def _checked_plot(file: Path | None) -> Path | None:
    """Refuse now what would otherwise fail after all the work."""
    if file is None:
        return None
    if file.suffix.lower() not in PLOT_SUFFIXES:
        raise typer.BadParameter(f"end its name with one of {', '.join(PLOT_SUFFIXES)}")
    if not file.parent.is_dir():
        raise typer.BadParameter("its folder does not exist")
    if not find_spec("matplotlib"):
        raise Refused("unsupported", "--plot needs Copista's extra `plots`; install it")
    return file


def evaluate(
    train: Annotated[
        list[Path],
        typer.Option(metavar="PATH", help="Labelled images or pages to learn. Repeatable."),
    ],
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Those to read; by default each page in turn."),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With no --test, hold out only N pages.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", callback=_checked_plot, help="Draw the learning curve."),
    ] = None,
    characters: Characters = False,
    json: Json = False,
    lexicon: Lexicon = None,
    closed: Closed = False,
    language: Language = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Plain text for the language model. Repeatable."),
    ] = None,
    engine: Annotated[str, typer.Option(metavar="NAME", help="The learner to use.")] = "svm",
    preset: Annotated[str, typer.Option(metavar="NAME", help="Its settings.")] = "default",
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Teach a fresh hand, and print its error rates on other images. Changes no saved hand."""
    from threadpoolctl import threadpool_limits

    from copista.clients.workflows.evaluate.trial import Trial
    from copista.learner import errors
    from copista.learner.hand import Hand as Model
    from copista.learner.results import Transcription
    from copista.learner.settings import Settings

    threadpool_limits(1)  # As in the daemon: more threads only spin, on matrices this small.
    if test and folds:
        raise typer.BadParameter("--folds holds out pages of --train, so it takes no --test")
    try:
        chosen = {"engine": engine, "preset": preset, "language": language}
        settings = msgspec.convert(chosen, Settings)
    except msgspec.ValidationError as error:
        raise Refused("unsupported", f"no such engine or preset: {error}") from None
    failures = Failures()
    words = read_lexicon(lexicon) if lexicon else None
    texts = {str(file): read_prose(file) for file in text or []}
    with recording(state) as recorded:
        lessons = failures.sift(find_cases(train, characters, recorded, note))
        questions = failures.sift(find_cases(test, characters, recorded, note)) if test else None
    parts, rule = _folds(lessons, questions, folds)

    def read(model: Model, case: Case) -> Transcription:
        name = LEXICON if words else None
        return model.read(case.load(), case.unit, lexicon=name, closed=closed, page=case.survey())

    def fail(case: Case, problem: Exception) -> None:
        odd_line = isinstance(problem, errors.Misfit) and case.unit == "line"
        message = problem if isinstance(problem, BadFile) else f"{case.place}: {problem}"
        (note if odd_line else failures.add)(message)

    note("Starting the learner; the first time, compiling it takes up to a minute.")
    trial = Trial(read, fail)
    try:
        for number, fold in enumerate(parts, 1):
            model = Model(settings)
            if words:
                model.set_lexicon(LEXICON, words)
            for name, prose in texts.items():
                model.set_text(name, prose)
            doing = f"Learning and reading, {number} of {len(parts)}"
            for _ in progress(trial.run(model, fold), doing, len(fold.train) + len(fold.test)):
                pass
    except errors.Unsupported as problem:
        raise Refused("unsupported", str(problem)) from None
    if not trial.findings.images:
        raise BadFile("no test image could be read")
    figures = trial.findings.summary() | {
        "train": trial.learned,
        "folds": len(parts),
        "pages_by": rule,
        "curve": [point._asdict() for point in trial.curve],
    }
    (print_json if json else _print)(figures)
    if plot and trial.curve:
        plot_curve(trial.curve, plot)
    failures.exit_if_any()


def _folds(
    lessons: list[Case], questions: list[Case] | None, most: int | None
) -> tuple[list[Fold], str | None]:
    """The folds, and the rule by which pages were told apart if any are held out."""
    if gapped := sum(not case.scorable for case in (lessons if questions is None else questions)):
        note(f"Not scored, for gaps in the text: {counted(gapped, 'label')}.")
    if questions is not None:
        if not (lessons and any(case.scorable for case in questions)):
            raise BadFile("nothing to evaluate; --train and --test each need a labelled image")
        return [Fold(lessons, questions)], None
    if len(lessons) < 2:
        raise BadFile("nothing to hold out; with no --test, --train needs two labelled images")
    paged = paging(lessons)
    folds = hold_out(lessons, paged, most)
    note(
        f"Holding out {len(folds):,} of {len(paged.names):,} pages in turn, told apart by "
        f"{paged.rule}. Each teaches a fresh hand; --folds N holds out fewer."
    )
    return folds, paged.rule


def _print(figures: dict[str, Any]) -> None:
    print(
        f"WER {percent(figures['wer'])}, CER {percent(figures['cer'])} "
        f"on {counted(figures['test'], 'image')}, after learning {figures['train']:,}"
    )
    for kind in ("seen", "unseen"):
        part = figures[kind]
        if part["words"]:
            print(f"{percent(part['wer'])} wrong of {counted(part['words'], f'{kind} word')}")
    print(
        f"Calibration error {figures['calibration_error']:.3f}; the surest {SUREST:.0%} "
        f"of the words are {percent(figures['surest_accuracy'])} right\n"
    )
    print_row("labels", "WER", "CER")
    for point in figures["curve"]:
        print_row(point["labels"], percent(point["wer"]), percent(point["cer"]))
    if figures["confusions"]:
        print()
        print_row("written", "read as", "times")
    for each in figures["confusions"]:
        sides = (each["label"], each["read"])
        print_row(*({"": "nothing", " ": "space"}.get(side, side) for side in sides), each["count"])
