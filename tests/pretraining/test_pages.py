import numpy as np
import pytest

pytest.importorskip("torch")

from pretraining.pages import cut_pages, stored_lines, stored_pages
from pretraining.tape import Tape


def test_lines_are_found_on_an_image_that_is_smaller_than_its_file_says(work):
    lines = [line for _, group, _, line in stored_lines(work / "pages.db") if group == "letters"]
    assert np.mean([line.cer for line in lines]) < 0.1
    for _, page in stored_pages(work / "pages.db"):
        (left, y), (right, _) = page.baselines[0].astype(int)
        grey = np.asarray(page.image)[:, left:right]
        assert grey[y - 20 : y].min() < 100 < grey[y + 40 : y + 60].min()


def test_a_line_is_cut_in_the_blank_between_its_words(work):
    tape = Tape(work / "pages.db", [])
    line = tape.lines[0]
    words = line.words()
    assert [word.text for word in words] == line.text.split()
    kept = sum(tape.pixels[word.span].sum() for word in words)
    assert kept == pytest.approx(tape.pixels[line.span].sum(), rel=0.01)
    assert all(len(word.span) > 8 * len(word.text) for word in words)


def test_marked_and_mislabelled_lines_and_held_out_manuscripts_are_not_trained_on(work):
    tape = Tape(work / "pages.db", [])
    assert [line.text for line in tape.lines if line.manuscript == "marked"] == ["the 2nd day"]
    (held_out,) = tape.held_out
    assert held_out.manuscript not in {line.manuscript for line in tape.lines}


def test_a_source_of_lone_lines_is_kept_from_the_finder(work):
    assert "tests/lines" in {repository for repository, *_ in stored_lines(work / "pages.db")}
    assert {repository for repository, _ in stored_pages(work / "pages.db")} == {"tests/pages"}


def test_cutting_again_adds_nothing_and_names_a_page_that_is_missing(work, capsys):
    before = len(list(stored_lines(work / "pages.db")))
    with (work / "pages.tsv").open("a") as file:
        file.write("\ntests/pages\tlost\tlost.xml\tlost.png")
    cut_pages(work / "clones", work / "pages.db", workers=0)
    assert len(list(stored_lines(work / "pages.db"))) == before
    assert "tests/pages/lost.xml is left out" in capsys.readouterr().out
