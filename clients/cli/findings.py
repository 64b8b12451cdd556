"""What `transcribe` says at its end: the files, languages and scribes, and where to look."""

from collections import defaultdict
from pathlib import Path

from copista.clients.cli.terminal import note, percent, print_row
from copista.clients.workflows.report import counted, language_name
from copista.clients.workflows.scribes import Attributed, describe_scribes
from copista.clients.workflows.transcribe.files import Done
from copista.clients.workflows.trust import assess
from copista.learner.scribes import attribute

NAMED_PAGES = 5


def _name_languages(pages: list[Done]) -> None:
    """The commonest first. A language that few pages have names them."""
    names = defaultdict[str, list[str]](list)
    for page in pages:
        names[language_name(page.evidence.language)].append(page.source.name)
    for language, own in sorted(names.items(), key=lambda each: -len(each[1])):
        which = f": {', '.join(own)}" if len(names) > 1 and len(own) <= NAMED_PAGES else ""
        note(f"Read {counted(len(own), 'page')} in {language}{which}.")


def _name_scribes(pages: list[Done]) -> None:
    taught = list(dict.fromkeys(page.evidence.scribe for page in pages if page.evidence.scribe))
    found = attribute([page.evidence.style for page in pages], taught)
    for sentence in describe_scribes(
        Attributed(page.source.name, *attribution, page.evidence.characters)
        for page, attribution in zip(pages, found, strict=True)
    ):
        note(sentence)


def summarise(pages: list[Done], out: Path) -> None:
    for page in pages:
        confidence = "-" if page.confidence is None else f"{page.confidence:.2f}"
        for output in page.outputs:
            print_row(page.source.name, output, confidence)
    earlier = sum(page.earlier for page in pages)
    rest = f" Already done: {earlier:,}." if earlier else ""
    note(f"Transcribed {counted(len(pages) - earlier, 'page')} to {out}.{rest}")
    if typed := sum(page.confidence is None and page.evidence.characters > 0 for page in pages):
        note(f"No word was read on {counted(typed, 'page')}; --replace reads lines that have text.")
    _name_languages([page for page in pages if page.confidence is not None])
    _name_scribes(pages)
    trusts = assess([page.evidence for page in pages])
    if rates := sorted(trust.cer for trust in trusts if trust.cer and not trust.reasons):
        span = " to ".join(dict.fromkeys(map(percent, (rates[0], rates[-1]))))
        note(f"Estimated CER: {span}, on {counted(len(rates), 'page')} with no cause for doubt.")
    for page, trust in zip(pages, trusts, strict=True):
        if trust.reasons:
            rate = "" if trust.cer is None else f" (estimated CER {percent(trust.cer)})"
            note(f"Look at {page.source.name}: {', '.join(trust.reasons)}{rate}.")
    if any(trust.reasons for trust in trusts):
        note("--draw shows which lines were found. To correct a page, use `copista desk`.")
