"""Files that are dropped on the desk, and those that it gives back."""

import io
import os
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from copista.clients.demo.scribe import PAPER, Scribe
from copista.clients.inputs.finding import find_pages
from tests.clients.desk.gestures import (
    LINES,
    answer,
    click_word,
    download,
    drag,
    drop,
    give,
    held,
    labels,
    press,
    retype_line,
    saved,
    stored,
)


def test_a_line_is_removed_and_drawn_and_the_download_has_it_all(page, client, open_page):
    scan, xml = open_page(7)
    retype_line(page, "dear men are sent")
    press(page, "F8")
    expect(page.locator("#lines li")).to_have_count(2)
    press(page, "F9")
    saved(page)
    with held(page, "ask"):
        drag(page, (50, 135), (600, 195))
        press(page, "F2", "Control+a", "s", "o")
    give(page, "me more horses")

    text = download(page, "txt").path().read_text().splitlines()
    assert text[:2] == ["dear men are sent", "some more horses"]
    for format in ("alto", "page"):
        download(page, format).save_as(xml)
        (source,) = find_pages([scan.parent])
        lines = list(source.page().lines)
        assert [line.label for line in lines] == [*text[:2], ""]
        assert lines[2].standing == "unconfirmed"
    assert "An archive" in xml.read_text()
    assert "l1" not in [line.id for line in lines]


def test_a_dragged_folder_is_taught_and_keeps_its_marks(page, client, write_page):
    scan, _ = write_page(8, LINES, ["dear m[e]n are sent", "Some more horse"])
    dragged = {"items": [], "files": [str(scan.parent)], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    expect(page.locator("#saving")).not_to_be_empty()
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": dragged})
    expect(page.locator("#title")).to_contain_text(scan.stem)
    expect(page.locator("#notices")).to_contain_text("Took in 1 page and 2 labels")
    assert stored(client)[1].confirmed
    assert "dear m[e]n are sent" in download(page, "page").path().read_text()


def test_markup_in_text_and_file_names_stays_text(page, client, open_page):
    markup = "<img src=x onerror=f()>"
    open_page(10, stem=markup)
    retype_line(page, markup)
    saved(page)
    expect(page.locator("#lines li").first).to_have_text(markup)
    expect(page.locator("#pages .name").last).to_contain_text(markup)
    assert page.locator("#lines img, #pages .name img, #title img").count() == 0
    assert "&lt;img" in download(page, "page").path().read_text()
    answer(page, "#pages .remove")
    expect(page.locator("#pages")).not_to_contain_text(markup)
    assert not any(markup in each.source for each in client.documents())


def test_a_drop_keeps_later_work_and_names_all_that_it_leaves(page, client, open_page):
    # No download has had these texts, or they would count as Copista's own.
    scan, xml = open_page(19, labels=["Dear men are sent", "Some more horse", "⟦the north road⟧"])
    for line, text in zip(stored(client), ["deer men are sent", "some more horses"], strict=False):
        client.correct(line.id, text)
    xml.write_text(xml.read_text().replace("more horse", "mare horse"))
    others = [scan.with_name(name) for name in ("torn.png", "notes.doc")]
    for path in others:
        path.write_text("nonsense")
    drop(page, [scan, xml, *others])
    report = page.locator(".report", has_text="torn.png")
    for told in ("notes.doc", "page19.png#l1: kept the correction"):
        expect(report).to_contain_text(told)
    expect(report).not_to_contain_text("#l0")
    assert labels(client) == ["deer men are sent", "some more horses", "⟦the north road⟧"]


def test_a_line_with_editorial_marks_is_typed_and_split_like_any_other(page, client, write_page):
    drop(page, write_page(20, LINES, ["dear ⟦men⟧ are s[e]nt"]))
    click_word(page, 0, 3)
    expect(page.locator("#field")).to_have_value("s[e]nt")
    give(page, "sent")
    click_word(page, 0, 2)
    give(page, "a[r]e")
    click_word(page, 0, 2)
    page.click("#split")
    assert download(page, "txt").path().read_text().startswith("dear ⟦men⟧\na[r]e sent\n")


def test_a_removed_page_goes_with_a_half_typed_word_and_comes_back(page, client, open_page):
    open_page(55)
    open_page(56)
    page.keyboard.type("dare")
    download(page, "txt")
    expect(page.locator("#notices")).to_contain_text("“dare” on page56")
    answer(page, "[aria-current] .remove")
    expect(page.locator("#title")).to_contain_text("page55")
    expect(page.locator("#strays")).to_contain_text("dare")
    assert download(page, "txt").suggested_filename.startswith("page55")

    name = re.search(r"restore (\S+)", page.text_content("#notices"))[1]
    page.click("[data-view=checkpoints]")
    page.locator("#saved li", has_text=name).get_by_text("Restore").click()
    page.locator("#pages .name", has_text="page56").click()
    expect(page.locator("#lines #field")).to_have_value("dare")


def test_a_hand_is_exported_and_imported(page, client, draw, tmp_path):
    client.teach(draw("gift"), "gift")
    expect(page.locator("#saving")).not_to_be_empty()
    page.click("[data-view=checkpoints]")
    page.fill("#credit", "<b>An archive</b>")
    with page.expect_download() as event:
        page.get_by_text("Export this hand").click()
    event.value.save_as(file := tmp_path / event.value.suggested_filename)
    (torn := tmp_path / "torn.hand").write_bytes(file.read_bytes()[:999])
    page.set_input_files("#hand-file", torn)
    expect(page.locator("#notices .problem")).to_contain_text("torn.hand: ")
    assert client.start() is None
    page.set_input_files("#hand-file", file)
    expect(page.locator("#notices")).to_contain_text("<b>An archive</b>. To reverse this, restore")
    assert client.start().credit == "<b>An archive</b>"


class TestWithTheRealLearner:
    @pytest.fixture
    def desk(self, desk_type, real_daemon, hand):
        yield (made := desk_type(real_daemon.state, hand))
        made.stop()

    @pytest.mark.thorough
    def test_a_newcomer_is_led_from_a_bare_scan_to_a_first_reading(self, page, client, tmp_path):
        scan, scribe = Image.new("L", (900, 420), PAPER), Scribe(1)
        for number, text in enumerate(LINES, 1):
            scan.paste(Image.open(io.BytesIO(scribe.write(text))), (60, 70 * number))
        scan.save(path := tmp_path / "letter.png")
        expect(page.locator("#welcome")).to_be_visible()
        drop(page, [path])
        expect(page.locator("#advice")).to_contain_text("The starting hand is reading")
        expect(page.locator("#lines li").nth(2)).to_have_text(re.compile(r"\w"))
        retype_line(page, LINES[0])
        expect(page.locator("#advice")).to_contain_text("Each correction")
        assert [label.text for label in client.labels()] == LINES[:1]
        page.click("[data-view=alphabet]")
        expect(page.get_by_alt_text("A cut of e").first).to_be_visible()

    def test_a_real_page_is_taught_corrected_and_taught_back(self, page, field, client, tmp_path):
        corpora = Path(os.environ.get("COPISTA_CORPORA", "unset"))
        scan, xml = corpora / "zifar/train/2r.jpg", corpora / "../cases/editorial-marks/2r.xml"
        if not xml.exists():
            pytest.skip("COPISTA_CORPORA is not set, or has no folder `cases` beside it")
        drop(page, [scan, xml.resolve()])
        texts = download(page, "txt").path().read_text().splitlines()
        texts[0], texts[1] = f"{texts[0]} ꝑ <&>", texts[1].replace("muy", "mũy")
        assert "⟦acaesae⟧ mas mũy" in texts[1]
        for text in texts[:2]:
            press(page, "F2")
            field.fill(text)
            give(page, "")
        taught = labels(client)
        for format in ("alto", "page"):
            download(page, format).save_as(back := tmp_path / "2r.xml")
            (source,) = find_pages([back, scan])
            assert [line.text for line in source.page().lines] == texts
            drop(page, [scan, back])
            assert labels(client) == taught
        assert download(page, "txt").path().read_text().splitlines() == texts
