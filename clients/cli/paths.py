"""The paths that commands take, among which may be IIIF manifests."""

import re
from collections.abc import Container
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.source import Source
from copista.clients.workflows.report import Report

MANIFEST = re.compile(r"^https?://|(?:\.json(?:ld)?|(?:^|/)manifest)$", re.IGNORECASE)


def on_disk(given: list[str], report: Report, chosen: Container[int] | None = None) -> list[Path]:
    """The paths, with a folder of its scans in place of each manifest."""
    paths = []
    for each in given:
        if not MANIFEST.search(each) or not ("://" in each or Path(each).is_file()):
            paths.append(Path(each))
            continue
        from copista.clients.workflows.fetch import fetch_manifest  # httpx is slow to import.

        try:
            paths.append(fetch_manifest(each, report, chosen))
        except BadFile as problem:
            report.add(problem)
    return paths


def chosen_pages(
    sources: list[Source], chosen: Container[int] | None, report: Report
) -> list[Source]:
    """The `chosen` pages of each PDF and TIFF, and every image that is a file of its own."""
    kept = [
        each for each in sources if not (chosen and each.embedded) or each.scan.number in chosen
    ]
    for file in {each.scan.file: None for each in sources}.keys() - {x.scan.file for x in kept}:
        report.add(f"{file}: it has none of the pages that --pages names")
    return kept
