"""Labelled images, in each of the layouts that `teach` and `evaluate` take."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal

import regex

from copista.clients.formats.errors import BadFile
from copista.clients.formats.sheets import Row, read_sheet
from copista.clients.inputs.files import GROUND_TRUTH, SHEETS, entries, folded, walk
from copista.clients.inputs.scans import is_image, load_pages
from copista.clients.inputs.text import read_text
from copista.learner.text import as_written, inked, says_something


@dataclass(frozen=True)
class Sample:
    """An image with its label."""

    path: Path
    text: str
    unit: Literal["character", "word", "line"]
    page: str = ""
    """From a sheet's `page` column."""

    def load(self) -> bytes:
        first, *others = load_pages(self.path).values()
        if others:
            raise BadFile(f"{self.path}: several pages have one label; save each page on its own")
        return first

    def as_character(self) -> "Sample":
        return replace(self, unit="character")


Found = Iterator[Sample | BadFile]


def find_samples(paths: Iterable[Path], *, characters: bool = False) -> Found:
    """The samples at `paths`, and what went wrong in place of each that cannot be had."""
    for path in paths:
        found = list(samples_at(path))
        if all(isinstance(item, Unlabelled) for item in found) and path.is_dir():
            yield BadFile(
                f"{path}: no labels found; add PAGE or ALTO files, a .txt beside each scan, "
                "a labels.tsv with the columns 'image' and 'text', "
                f"a {GROUND_TRUTH} file beside each image, or one sub-folder for each character"
            )
            continue
        for item in found or [BadFile(f"{path}: the sheet has no rows below its header")]:
            if characters and isinstance(item, Sample):
                item = item.as_character()
            yield item


class Unlabelled(BadFile):
    """An image with no label of any kind."""


def samples_at(path: Path) -> Found:
    """The samples at one path, with a complaint for each image that has no label."""
    try:
        if path.is_dir():
            below = list(walk(path))
            yield from (each for each in below if isinstance(each, BadFile))
            yield from _from_folder(path, [each for each in below if isinstance(each, Path)])
        elif not path.exists():
            raise BadFile(f"{path}: no such file or folder")
        elif is_image(path):
            yield _from_ground_truth(path, _by_name(path.parent))
        elif path.suffix.lower() in (".tsv", ".csv", ".txt"):
            yield from _from_sheet(path)
        else:
            raise BadFile(
                f"{path}: not a folder, an image, PAGE, ALTO, or a .tsv or .csv label sheet"
            )
    except BadFile as problem:
        yield problem


def _from_folder(folder: Path, below: list[Path]) -> Found:
    """`below` has the folder's files at any depth."""
    own = [path for path in below if path.parent == folder]
    by_name, claimed = {folded(path.name): path for path in own}, set[str]()
    sheets = [path for path in own if folded(path.name) in SHEETS]
    if len(sheets) > 1:
        yield BadFile(f"{folder}: has {sheets[0].name} and {sheets[1].name}; name the one to use")
    elif sheets:
        yield from samples_at(sheets[0])
    if sheets:
        return
    for entry, files in groupby(below, lambda path: folder / path.parts[len(folder.parts)]):
        if entry.is_dir():
            yield from _from_subfolder(entry, list(files))
        elif is_image(entry):
            claimed.update(_ground_truth_names(entry))
            yield _from_ground_truth(entry, by_name)
    for name, path in by_name.items():
        if name.endswith(GROUND_TRUTH) and name not in claimed:
            yield BadFile(f"{path}: no image of the same name is beside it")


def _from_subfolder(folder: Path, below: list[Path]) -> Found:
    """A folder's name is its images' label only where it holds no labels of its own."""
    found = list(_from_folder(folder, below))
    character = _character(folder.name)
    if character and all(isinstance(item, Unlabelled) for item in found):
        yield from (Sample(image, character, "character") for image in filter(is_image, below))
    else:
        yield from found


def _character(name: str) -> str | None:
    """The character that a folder stands for: itself, or `U+002F` where it cannot be a name."""
    if code := re.fullmatch(r"[Uu]\+((?:10|[0-9A-Fa-f])?[0-9A-Fa-f]{4})", name):
        name = chr(int(code[1], 16))
    name = unicodedata.normalize("NFC", name)
    return name if regex.fullmatch(r"(?!\p{Cs})\X", name) else None


def _from_sheet(sheet: Path) -> Found:
    by_name = cache(_by_name)
    for row in read_sheet(read_text(sheet), str(sheet)):
        try:
            yield _from_row(row, sheet.parent, by_name) if isinstance(row, Row) else row
        except BadFile as problem:
            yield problem


def _from_row(row: Row, folder: Path, by_name: Callable[[Path], dict[str, Path]]) -> Sample:
    if not row.image:
        raise BadFile(f"{row.place}: the image cell is empty")
    path = folder
    try:
        # The sheet may come from Windows or macOS, where these spellings all name the same file.
        for part in Path(row.image.replace("\\", "/")).parts:
            path = path / part if (path / part).exists() else by_name(path)[folded(part)]
    except (KeyError, OSError, ValueError):
        raise BadFile(f"{row.place}: there is no image {row.image!r} in {folder}") from None
    return replace(sample_of(path, row.text, row.place), page=row.page)


def _from_ground_truth(image: Path, files: dict[str, Path]) -> Sample | BadFile:
    label = next((files[name] for name in _ground_truth_names(image) if name in files), None)
    if label is None:
        return Unlabelled(f"{image}: no label; put it in {image.stem}{GROUND_TRUTH}")
    # Where case matters, a.png and A.png each have a label of their own.
    if (exact := image.with_name(image.stem + GROUND_TRUTH)).exists():
        label = exact
    try:
        return sample_of(image, read_text(label), str(label))
    except BadFile as problem:
        return problem


def _ground_truth_names(image: Path) -> list[str]:
    """OCRopus and kraken keep the label of `a.bin.png` and `a.nrm.png` in `a.gt.txt`."""
    stem = folded(image.stem)
    stems = (stem, folded(image.name), re.sub(r"\.(bin|nrm)$", "", stem))
    return [each + GROUND_TRUTH for each in stems]


def sample_of(image: Path, text: str, place: str) -> Sample:
    words = inked(text).split()
    if not words:
        raise BadFile(f"{place}: the text for {image.name} is empty")
    if not says_something(as_written(" ".join(words))):
        raise BadFile(f"{place}: the text is all editorial marks")
    if "\n" in text.strip():
        raise BadFile(f"{place}: the text has several lines; give each line its own image")
    return Sample(image, " ".join(words), "line" if len(words) > 1 else "word")


def _by_name(folder: Path) -> dict[str, Path]:
    return {folded(path.name): path for path in entries(folder)}
