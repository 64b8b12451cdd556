"""The paths that commands take, among which may be IIIF manifests."""

import re
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.workflows.report import Report

MANIFEST = re.compile(r"^https?://|(?:\.json(?:ld)?|(?:^|/)manifest)$", re.IGNORECASE)


def on_disk(given: list[str], report: Report) -> list[Path]:
    """The paths, with a folder of its scans in place of each manifest."""
    paths = []
    for each in given:
        if not MANIFEST.search(each) or not ("://" in each or Path(each).is_file()):
            paths.append(Path(each))
            continue
        from copista.clients.workflows.fetch import fetch_manifest  # httpx is slow to import.

        try:
            paths.append(fetch_manifest(each, report))
        except BadFile as problem:
            report.add(problem)
    return paths
