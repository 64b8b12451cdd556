"""Lines of made-up text in script and typewriter fonts, for the languages that the pages lack."""

import subprocess
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wordfreq
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from copista.learner.arrays import Bytes
from pretraining.transcripts import cleaned

LANGUAGES = {"en": 0.52, "es": 0.28, "de": 0.05, "it": 0.04, "pt": 0.04, "nl": 0.04, "da": 0.03}
WORDS = 30_000
X_HEIGHT = 17
"""Pixels, as the words are drawn."""
DEBIAN_FONTS = [
    "dkg.ttf",
    "Breip.ttf",
    "Ecolier-court.ttf",
    "Kristi.ttf",
    "Rufscript010.ttf",
    "SteveHand.ttf",
    "Z003-MediumItalic.otf",
    "NimbusMonoPS-Regular.otf",
    "NimbusRoman-Regular.otf",
]
"""Used where they are installed; `README.md` names their packages."""

_SIGNS = {",": 9, ".": 7, ";": 1.2, ":": 1, "-": 1.5, "?": 0.3, "!": 0.3, "'s": 0.6, "": 79}
_FORMS = ("({})", '"{}"', "¿{}?", "¡{}!", "{} -", "{} &", "&c. {}", "{}/", "{} =", "* {}")
_NUMBERS = ("{}", "{}", "{}", "{}th", "{}d", "£{}", "${}", "{}%", "No. {}", "{}°")


@dataclass(frozen=True)
class Face:
    font: ImageFont.FreeTypeFont
    characters: frozenset[str]


class Scribes:
    def __init__(self, folder: Path) -> None:
        self.faces = [_face(path) for path in _font_files(folder)]
        self._words = {language: _words(language) for language in LANGUAGES}

    def write(self, count: int, rng: np.random.Generator) -> tuple[Bytes, str]:
        """A grey image of `count` words, and its text."""
        face = self.faces[rng.integers(len(self.faces))]
        language = rng.choice(list(LANGUAGES), p=list(LANGUAGES.values()))
        words: list[str] = []
        while len(words) < count:
            if set(word := self.word(language, rng)) <= face.characters and _is_plain(word):
                words.append(word)
        return _drawn(words, face.font, rng), unicodedata.normalize("NFD", " ".join(words))

    def word(self, language: str, rng: np.random.Generator) -> str:
        words, reached = self._words[language]
        word, style = words[np.searchsorted(reached, rng.random())], rng.random()
        if style < 0.04:
            number = rng.integers(1400, 2030) if style < 0.01 else int(10 ** rng.uniform(0, 3.5))
            word = rng.choice(_NUMBERS).format(number)
        elif style < 0.24:
            word = word.capitalize()
        elif style < 0.25:
            word = word.upper()
        if rng.random() < 0.03:
            return rng.choice(_FORMS).format(word)
        odds = np.array(list(_SIGNS.values()))
        return word + rng.choice(list(_SIGNS), p=odds / odds.sum())


def _is_plain(word: str) -> bool:
    return cleaned(word) == unicodedata.normalize("NFD", word)


def _words(language: str) -> tuple[list[str], np.ndarray]:
    """Common words, and their cumulative chances, flattened so that rarer spellings turn up."""
    frequencies = wordfreq.get_frequency_dict(language)
    words = [w for w in wordfreq.top_n_list(language, WORDS) if w.isalpha()]
    reached = np.cumsum([frequencies[word] ** 0.8 for word in words])
    return words, reached / reached[-1]


def _font_files(folder: Path) -> list[Path]:
    names = Path(__file__).with_name("fonts.txt").read_text().split()
    packages = folder / "node_modules" / "@fontsource"
    if missing := [f"@fontsource/{name}" for name in names if not (packages / name).exists()]:
        subprocess.run(["npm", "install", "--prefix", folder, *missing], check=True)
    files = [path for n in names for path in (packages / n).glob(f"files/{n}-latin-400-*.woff")]
    installed = Path("/usr/share/fonts").rglob("*.?tf")
    return sorted(files) + sorted(path for path in installed if path.name in DEBIAN_FONTS)


def _face(path: Path) -> Face:
    font = ImageFont.truetype(path, 100)
    top = np.median([font.getbbox(letter, anchor="ls")[1] for letter in "acemnou"])
    characters = frozenset(map(chr, TTFont(path).getBestCmap()))
    return Face(font.font_variant(size=round(100 * X_HEIGHT / -top)), characters)


def _drawn(words: list[str], font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> Bytes:
    """Each word gets its own size and lean, and the line its own pen, ink and paper."""
    height, baseline, room = 7 * X_HEIGHT, 4.3 * X_HEIGHT, 2 * X_HEIGHT
    lengths = [font.getlength(word) for word in words]
    line = np.zeros((height, int(1.3 * sum(lengths)) + 3 * room * (len(words) + 1)), np.uint8)
    x, space = 0, X_HEIGHT * rng.uniform(0.45, 1.7)
    for word, length in zip(words, lengths, strict=True):
        image = Image.new("L", (int(length) + 2 * room, height))
        ImageDraw.Draw(image).text((room, baseline), word, 255, font, anchor="ls")
        wide, tall = np.exp(rng.normal(0, 0.07, 2).clip(-0.2, 0.2))
        lean, slope, rise = rng.normal(0, [0.07, 0.012, 1.2])
        shift = baseline * (1 - 1 / tall) + rise - slope * image.width / 2
        matrix = 1 / wide, lean, -lean * baseline, slope, 1 / tall, shift
        size = int(image.width * wide), height
        ink = np.asarray(image.transform(size, Image.AFFINE, matrix, Image.BILINEAR))
        np.maximum(line[:, x : x + size[0]], ink, out=line[:, x : x + size[0]])
        x += int(length * wide + space * rng.uniform(0.7, 1.3))
    rows = np.flatnonzero(line.any(axis=1))
    line = line[max(rows[0] - 4, 0) : rows[-1] + 5, : x + 2 * room]
    if (pen := rng.random()) < 0.45:  # A broader nib, held one way or the other.
        line = ndimage.maximum_filter(
            line, (1, 2) if pen < 0.2 else (2, 2) if pen < 0.4 else (2, 1)
        )
    flow = Image.fromarray(rng.uniform(0.55, 1, (8, line.shape[1] // 12 + 2)).astype(np.float32))
    ink = line * np.asarray(flow.resize(line.shape[::-1], Image.BILINEAR))
    grain = rng.standard_normal(ink.shape, np.float32) * rng.uniform(0, 5)
    return (225 - ink * rng.uniform(0.5, 0.85) + grain).clip(0, 255).astype(np.uint8)
