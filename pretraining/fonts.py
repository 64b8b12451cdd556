"""The fonts of `fonts.tsv`, fetched and brought to one size."""

import io
import subprocess
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ImageFont, features

from pretraining.repositories import cloned, show, table
from pretraining.transcripts import cleaned

X_HEIGHT = 17
"""Pixels, as words are drawn."""

_LATIN = [chr(point) for point in range(0x21, 0x180) if cleaned(chr(point))]
"""The characters that fonts are asked for: the Latin ones that the reader can spell."""
_NO_CHARACTER = "\uffff"


class Face(NamedTuple):
    font: ImageFont.FreeTypeFont
    characters: frozenset[str]

    def can_write(self, word: str) -> bool:
        """Whether the font has every character of a word, and the reader would spell it so."""
        return set(word) <= self.characters and cleaned(word) == unicodedata.normalize("NFD", word)


def load_faces(work: Path) -> list[Face]:
    """All the fonts. Those of npm and GitHub are fetched into `work` unless they are there."""
    rows = table("fonts.tsv")
    if any("shaping" in row["style"] for row in rows) and not features.check("raqm"):
        raise SystemExit("Pillow cannot join the letters of some fonts; install libfribidi0")
    return [_face(_file(row, work)) for row in rows]


def _file(row: dict[str, str], work: Path) -> bytes:
    kind, _, name = row["source"].partition(":")
    if kind == "github":
        return show(cloned(work / "clones", name), row["commit"], row["path"])
    if kind == "npm":
        package = work / "fonts" / "node_modules" / name
        if not package.exists():
            command = ["npm", "install", "--ignore-scripts", "--prefix", work / "fonts", name]
            subprocess.run(command, check=True)
        return (package / row["path"]).read_bytes()
    if not Path(row["path"]).exists():
        raise SystemExit(f"{row['path']} is missing; run: apt-get install {name}")
    return Path(row["path"]).read_bytes()


def _face(file: bytes) -> Face:
    trial = ImageFont.truetype(io.BytesIO(file), 100)
    x_height = -np.median([trial.getbbox(letter, anchor="ls")[1] for letter in "acemnou"])
    font = ImageFont.truetype(io.BytesIO(file), round(trial.size * X_HEIGHT / x_height))
    # For a character that it lacks, a font draws nothing, or always the same sign.
    lacking = bytes(font.getmask(_NO_CHARACTER))
    drawn = {character: bytes(font.getmask(character)) for character in _LATIN}
    inked = [character for character, ink in drawn.items() if any(ink) and ink != lacking]
    return Face(font, frozenset([" ", *inked]))
