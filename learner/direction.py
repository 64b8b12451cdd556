"""Right-to-left text. People type it in logical order; engines know only the order of the ink.

Unicode's bidirectional algorithm takes the one to the other, and it also serves for the way back.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import regex
from bidi import algorithm

from copista.learner.results import Alternative, Character, Transcription, Word
from copista.learner.text import graphemes

_LEFTWARD = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_RIGHTWARD = regex.compile(r"\p{Bidi_Class=L}")
_CONTROL = regex.compile(r"\p{Bidi_Control}|\p{Bidi_Class=BN}|\p{Bidi_Class=B}|\p{Unassigned}")
_STEPS = (
    algorithm.explicit_embed_and_overrides,
    algorithm.resolve_weak_types,
    algorithm.resolve_neutral_types,
    algorithm.resolve_implicit_levels,
    algorithm.reorder_resolved_levels,
    algorithm.apply_mirroring,
)
_Reading = TypeVar("_Reading", Transcription, Word)


def has_leftward(text: str) -> bool:
    return bool(_LEFTWARD.search(text))


def runs_leftward(text: str) -> bool:
    """Whether most of a text's letters do. Unlike its first letter, that holds in either order."""
    return len(_LEFTWARD.findall(text)) > len(_RIGHTWARD.findall(text))


def reordered(text: str) -> str:
    """Logical order to visual, or the other way."""
    return "".join(sign for _, sign in _moves(graphemes(text))) if has_leftward(text) else text


def logical(reading: Transcription) -> Transcription:
    """An engine's reading, with its text, words and characters in the order of typing."""
    if not has_leftward("".join([reading.text, *(other.text for other in reading.alternatives)])):
        return reading
    if not reading.words:
        return _turned(reading)
    moves = _moves([character.text for character in reading.characters])
    places = {old: new for new, (old, _) in enumerate(moves)}
    starts = accumulate((len(word.characters) + 1 for word in reading.words), initial=0)
    words = {}
    for word, start in zip(reading.words, starts, strict=False):
        own = sorted(places[start + k] for k in range(len(word.characters)))
        words[own[0]] = _turned(word, [(moves[new][0] - start, moves[new][1]) for new in own])
    return replace(_turned(reading, moves), words=tuple(words[k] for k in sorted(words)))


def _turned(reading: _Reading, moves: list[tuple[int, str]] | None = None) -> _Reading:
    moves = moves or _moves([character.text for character in reading.characters])
    characters: list[Character] = [replace(reading.characters[k], text=sign) for k, sign in moves]
    text = "".join(sign for _, sign in moves) or reordered(reading.text)
    alternatives = tuple(
        Alternative(reordered(other.text) if k else text, other.confidence)
        for k, other in enumerate(reading.alternatives)
    )
    return replace(reading, text=text, alternatives=alternatives, characters=tuple(characters))


def _known(sign: str) -> str:
    """The sign, or one that runs the same way if it is newer than Python's Unicode tables."""
    if unicodedata.bidirectional(sign):
        return sign
    return "א" if _LEFTWARD.match(sign) else "a" if _RIGHTWARD.match(sign) else "*"


def _moves(characters: Sequence[str]) -> list[tuple[int, str]]:
    """For each new place, the old place of its character, and that character, mirrored if need be.

    The library's `get_display` would part a letter from its accents, and not say what went where.
    """
    bases = _CONTROL.sub("*", "".join(_known(character[0]) for character in characters))
    storage = algorithm.get_empty_storage()
    storage["base_level"] = int(runs_leftward(bases))
    algorithm.get_embedding_levels(bases, storage)
    for place, entry in enumerate(storage["chars"]):
        entry["place"] = place
    for step in _STEPS:
        step(storage, False)
    moved = ((entry["place"], entry["ch"]) for entry in storage["chars"])
    return [
        (k, characters[k] if base == bases[k] else base + characters[k][1:]) for k, base in moved
    ]
