"""The running texts of `texts.tsv`, in the starting hand's conventions."""

import subprocess
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import regex
from lxml import etree

from pretraining.repositories import cloned, paths, show, table

CODES = {"eng": "en", "fra": "fr", "spa": "es", "por": "pt"}
CODES |= {"ita": "it", "deu": "de", "nld": "nl", "lat": "la"}

_EDITORIAL = ("teiHeader", "front", "back", "note", "speaker", "fw", "gap", "del", "foreign", "ex")
"""TEI elements that hold no part of the author's running text."""
_PARAGRAPHS = ("p", "sp", "lg", "head", "opener", "closer")
_GUTENBERG = regex.compile(r"\*\*\* ?(?:START|END) OF TH\w+ PROJECT GUTENBERG.*")
_BRACKETED = regex.compile(r"\[[^][]{0,80}\]|\{\w{1,5}\}|<[^<>]{0,80}>")
_SPACE_BEFORE_MARK = regex.compile(r" (?=[,.;:!?)])")
_SPELLINGS = str.maketrans(
    dict.fromkeys("’‘ʼ`´", "'")
    | dict.fromkeys("«»“”„", '"')
    | dict.fromkeys("–—―", " - ")
    | dict.fromkeys("_*\u00ad\ufeff", "")
    | {"ſ": "s", "…": "..."}
)


def sources(language: str) -> list[dict[str, str]]:
    return [row for row in table("texts.tsv") if CODES[row["language"]] == language]


def paragraphs(clones: Path, language: str) -> Iterator[str]:
    """All the text of a language, such as `en`, in NFC."""
    for source in sources(language):
        for work in works(clones, source):
            yield from work


def works(clones: Path, source: dict[str, str]) -> Iterator[list[str]]:
    """The paragraphs of each file of a row of `texts.tsv`."""
    clone = cloned(clones, source["repository"])
    for path in paths(clone, source["commit"], source["path"]):
        try:
            data = show(clone, source["commit"], path)
            found = _of_tei(data, source["licence"]) if path.endswith(".xml") else _of_plain(data)
        except (subprocess.CalledProcessError, etree.XMLSyntaxError) as error:
            print(f"{source['repository']}/{path} is left out: {error}")
            continue
        yield list(filter(None, map(cleaned, found)))


def cleaned(text: str) -> str:
    text = _BRACKETED.sub("", unicodedata.normalize("NFC", text)).translate(_SPELLINGS)
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.replace("--", " - ").split()))


def _of_plain(data: bytes) -> list[str]:
    parts = _GUTENBERG.split(data.decode(errors="replace"))
    return regex.split(r"\n\s*\n", parts[1] if parts[1:] else parts[0])


def _of_tei(data: bytes, licence: str) -> list[str]:
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, collect_ids=False)
    root = etree.fromstring(data, parser)
    stated = root.find(".//{*}licence")
    is_cc0 = stated is not None and b"publicdomain/zero" in etree.tostring(stated)
    if "only the files whose header says so" in licence and not is_cc0:
        return []
    etree.strip_elements(root, *(f"{{*}}{tag}" for tag in _EDITORIAL), with_tail=False)
    for element in root.iter(*(f"{{*}}{tag}" for tag in _PARAGRAPHS)):
        element.tail = f"\ue000{element.tail or ''}"  # A private character marks each end.
    return "".join(root.itertext()).split("\ue000")
