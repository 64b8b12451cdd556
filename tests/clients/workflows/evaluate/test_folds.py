from pathlib import Path

import pytest

from copista.clients.workflows.evaluate.cases import Case
from copista.clients.workflows.evaluate.folds import hold_out, paging


def cases(names, pages=None):
    pages = pages or [""] * len(names)
    return [Case(n, n, "word", bytes, page, Path(n)) for n, page in zip(names, pages, strict=True)]


@pytest.mark.parametrize(
    ("pattern", "rule", "count"),
    [
        ("{page}/{word}.png", "sub-folders", 2),
        ("{page}-01-{word}.png", "file-name prefixes", 2),
        ("scan_{page}_{word}.png", "file-name prefixes", 2),
        ("{page}{word}.png", "consecutive blocks", 5),
        ("{page}{word}_crop.png", "consecutive blocks", 5),
    ],
)
def test_pages_are_worked_out_from_paths(pattern, rule, count):
    paged = paging(cases([pattern.format(page=p, word=w) for p in "12" for w in range(5)]))
    assert (paged.rule, len(paged.names)) == (rule, count)


def test_a_folder_for_each_character_is_no_page():
    letters = [Case("", c, "character", bytes, file=Path(c, n)) for c in "ab" for n in "123"]
    assert paging(letters).rule == "consecutive blocks"


def test_each_page_is_held_out_once_and_an_image_with_no_page_never():
    found = cases("abcde", ["1", "2", "1", "", "3"])
    folds = hold_out(found, paging(found))
    shown = [tuple("".join(case.text for case in side) for side in fold) for fold in folds]
    assert shown == [("bde", "ac"), ("acde", "b"), ("abcd", "e")]
    assert hold_out(found, paging(found), 2) == [folds[0], folds[2]]
