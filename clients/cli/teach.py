"""The command that teaches labelled images, transcribed pages and editions."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from copista.clients.cli.labels import settle
from copista.clients.cli.options import Author, Characters, Chosen, Hand, State, author_at
from copista.clients.cli.paths import chosen_pages, on_disk
from copista.clients.cli.terminal import Failures, err, note, print_row, progress
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.files import walk
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.lessons import UNCONFIRMED, find_lessons
from copista.clients.inputs.samples import Sample
from copista.clients.inputs.source import Source
from copista.clients.inputs.spreadsheets import is_spreadsheet, read_spreadsheet
from copista.clients.launch import connect
from copista.clients.workflows.report import counted
from copista.clients.workflows.teach import Plan, PlannedLabel, Teacher
from copista.clients.workflows.teach_editions import teach_editions
from copista.clients.workflows.teach_sheets import teach_sheets
from copista.clients.workflows.written import recording
from copista.learner.text import GAP, graphemes
from copista.proto.messages import DEFAULT_HAND

RARE = 3
"""A character that occurs this often or less is listed by a dry run."""


def teach(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="PAGE or ALTO files, or a folder or zip of them; scans and a .txt of each page; "
            "a corrected .xlsx or .csv; or a folder with labels.tsv or labels.csv (columns image "
            "and text), with a .gt.txt beside each image, or with a sub-folder for each character.",
        ),
    ],
    characters: Characters = False,
    pages: Chosen = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Teach nothing; list rare characters and skipped lines."),
    ] = False,
    confirm: Annotated[
        bool,
        typer.Option("--confirm", help="I have checked the lines that Copista wrote; teach them."),
    ] = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="The files outrank what was corrected, drawn or removed."),
    ] = False,
    author: Author = None,
    state: State = None,
    hand: Hand = DEFAULT_HAND,
) -> None:
    """Learn from transcribed pages or labelled images. Prints each label's id, place and text."""
    failures = Failures()
    with recording(state) as recorded:
        plan = _plan(
            on_disk(paths, failures, pages), pages, characters, confirm, recorded, failures
        )
        if dry_run:
            _preview(plan)
        else:
            _teach(plan, state, hand, author, overwrite, failures)
    failures.exit_if_any()


def _plan(
    paths: list[Path],
    pages: Chosen,
    characters: bool,
    confirm: bool,
    recorded: Callable[[Source], Source],
    failures: Failures,
) -> Plan:
    plan = Plan(confirm=confirm)
    paths = [each for path in paths for each in _lone_sheet(path) or [path]]
    sheets = [path for path in paths if path.is_file() and is_spreadsheet(path)]
    for path in sheets:
        try:
            plan.sheets.append((path, read_spreadsheet(path)))
        except BadFile as problem:
            failures.add(problem)
    if sheets:  # The other paths then hold their scans.
        found = find_pages((path for path in paths if path not in sheets), remark=note)
        plan.scans = list(map(recorded, failures.sift(found)))
        return plan
    for sheet in (each for path in paths for each in walk(path) if isinstance(each, Path)):
        if is_spreadsheet(sheet):
            note(f"To teach the corrections in {sheet}, name that file itself.")
    items = failures.sift(
        find_lessons(paths, characters=characters, recorded=recorded, remark=note)
    )
    plan.samples = [item for item in items if isinstance(item, Sample)]
    for source in chosen_pages([x for x in items if isinstance(x, Source)], pages, failures):
        try:
            plan.add(source)
        except BadFile as problem:
            failures.add(problem)
    return plan


def _lone_sheet(path: Path) -> list[Path]:
    """A folder that holds nothing but spreadsheets stands for them."""
    files = [each for each in walk(path) if isinstance(each, Path) and each.is_file()]
    return files if all(map(is_spreadsheet, files)) else []


def _teach(
    plan: Plan, state: State, hand: str, author: Author, overwrite: bool, failures: Failures
) -> None:
    for reason, count in Counter(reason for _, reason in plan.skips).items():
        first = next(place for place, why in plan.skips if why == reason)
        note(f"Skipped {first}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}.")
    if plan.samples or plan.pages or plan.editions or plan.sheets:
        with connect(state, hand) as client:
            _carry_out(
                plan, Teacher(client, author_at(state, author), failures, merge=not overwrite)
            )
    elif any(reason == UNCONFIRMED for _, reason in plan.skips):
        note("There is nothing new to teach.")
    elif plan.skips:
        failures.add("there is nothing to teach")


def _carry_out(plan: Plan, teacher: Teacher) -> None:
    samples = progress(plan.samples, "Sending")
    sent = teacher.teach(PlannedLabel(str(s.path), s.text, s.unit, s) for s in samples)
    for source, page in progress(plan.pages, "Sending"):
        try:
            sent += teacher.teach(list(teacher.page_lessons(source, page)))
        except BadFile as problem:
            teacher.report.add(problem)
    teacher.wait(progress(sent, "Learning"))
    if plan.sheets:
        teach_sheets(teacher, plan.sheets, plan.scans, plan.confirm)
    _conclude(teacher, 0)
    if plan.editions:
        before = len(teacher.learned)
        teach_editions(teacher, plan.editions)  # Last, when the hand knows most.
        _conclude(teacher, before)
    unlearned, doubts = teacher.review()
    learned = len(teacher.learned) - unlearned
    summary = f"The hand {teacher.client.hand!r} learned {counted(learned, 'label')}."
    if misfits := unlearned + doubts:
        summary += f" Check the {counted(misfits, 'label')} named above."
    if teacher.clashes:
        summary += (
            f" It kept {counted(teacher.clashes, 'correction')}; --overwrite takes the files' text."
        )
    note(summary)
    if unlearned and not learned:
        raise typer.Exit(1)


def _conclude(teacher: Teacher, first: int) -> None:
    """Print the labels from the `first` on, and wait for any refit that they made due."""
    for lesson, receipt in teacher.learned[first:]:
        print_row(receipt.id, lesson.place, lesson.text)
    with err.status("Refitting"):
        settle(teacher.client, teacher.report)


def _preview(plan: Plan) -> None:
    for place, reason in plan.skips:
        print_row("skip", place, reason)
    counts, places, texts = Counter[str](), dict[str, str](), list(plan.texts())
    for place, text in texts:
        signs = [sign for word in text.replace(GAP, " ").split() for sign in graphemes(word)]
        counts.update(signs)
        for sign in signs:
            places.setdefault(sign, place)
    for count, sign in sorted((count, sign) for sign, count in counts.items() if count <= RARE):
        names = " + ".join(f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in sign)
        print_row("rare", places[sign], sign, count, names)
    for path, rows in plan.sheets:
        note(f"Would match {path} with {counted(len(rows), 'page')}.")
    labels, editions = len(texts) - len(plan.editions), counted(len(plan.editions), "edition")
    note(f"Would teach {counted(labels, 'label')} and {editions}, and skip {len(plan.skips):,}.")
