"""The desk's page in Chromium, as a transcriber uses it."""

import io
import os
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from copista.clients.demo.scribe import PAPER, Scribe
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.stored import lines_of
from tests.clients.desk.gestures import (
    LINES,
    answer,
    confirmed,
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

AWAY = "The daemon is not running."


@pytest.fixture
def second_tab(page):
    def opened():
        (other := page.context.new_page()).goto(page.url)
        expect(other.locator("#lines #field")).to_be_focused()
        return other

    return opened


def test_the_keyboard_confirms_corrects_picks_and_undoes(page, field, client, open_page):
    open_page(2)
    page.click("#zoom-in")  # The keys go on working.
    first, lit = field.input_value(), page.get_attribute("#lit", "x")
    press(page, "Enter")
    assert float(page.get_attribute("#lit", "x")) > float(lit)
    page.keyboard.type("me")
    press(page, "F4", "Enter", "Enter")
    saved(page)
    assert [word.text for word in stored(client)[0].words if word.confirmed] == [first, "meſ"]

    press(page, "Control+z")
    saved(page)
    assert [word.text for word in stored(client)[0].words if word.confirmed] == [first]
    expect(field).not_to_have_value("meſ")

    reading = page.locator("#alternatives button").first.text_content()
    press(page, "q", "Alt+ArrowDown")
    expect(field).to_have_value(reading)
    press(page, "Escape", "ArrowDown", "Shift+Enter")
    saved(page)
    assert [line.confirmed for line in stored(client)] == [False, True, False]

    page.keyboard.type("zz")  # A draft is a doubt, wherever the hand is sure.
    press(page, "ArrowUp")
    visited = []
    for _ in range(page.locator(".unsure").count() + 1):
        press(page, "Tab")
        visited.append(field.input_value())
    assert "zz" in visited


def test_tab_takes_the_completion_of_what_is_typed(page, field, client, open_page):
    open_page(3)
    press(page, "F2", "Control+a")
    page.keyboard.type("dear men a")
    rest = stored(client)[0].text[len("dear men a") :]
    expect(page.locator("#ghost")).to_have_text(rest)
    press(page, "Tab")
    expect(field).to_have_value(f"dear men a{rest}")
    assert rest
    press(page, "Escape")
    expect(page.locator("#ghost")).to_be_empty()


def test_one_key_confirms_up_to_a_doubt_and_only_what_was_seen(page, field, client, write_page):
    page.set_viewport_size({"width": 1360, "height": 520})
    drop(page, write_page(28, [*LINES, *(f"{line} no {n}" for n, line in enumerate(LINES * 4))]))
    lines = page.locator("#lines li")
    expect(lines).to_have_count(15)
    expect(page.locator(".word:empty")).to_have_count(0)
    press(page, "ArrowDown", "End", "ArrowRight", *"moor", "ArrowUp")  # A draft is a doubt.
    lines.first.click(position={"x": 62, "y": 15})
    expect(page.locator("#lines li:nth-child(-n+2) .word:not(.seen)")).to_have_count(0)
    press(page, *"deer", "Control+Enter")
    expect(field).to_have_value("moor")
    saved(page)
    first, second, third, *_ = stored(client)
    assert first.confirmed and first.label.startswith("deer ")
    assert ([word.confirmed for word in second.words], third.label) == ([True, False, False], None)

    press(page, "Control+Enter")
    saved(page)
    assert stored(client)[1].label.split()[1] == "moor"
    assert labels(client)[-5:] == [None] * 5  # They are below the window's edge.
    press(page, "Control+z", "Control+z")
    saved(page)
    assert not any(labels(client))


def test_a_click_confirms_up_to_its_word_and_past_doubts(page, client, open_page):
    def with_doubts(route):
        """And with readings that stay, since one that changes has not been seen."""
        layout = route.fetch().json()
        for line in layout["blocks"][0]["lines"]:
            for word, confidence in zip(line["words"], (1, 0.7, 0.5, 0.5), strict=False):
                word.update(text="w", confidence=confidence)
            line["text"] = " ".join(word["text"] for word in line["words"])
        route.fulfill(json=layout)

    page.route("**/api/layout*", with_doubts)
    open_page(41)
    first, second = (page.locator("#lines li").nth(number).locator(".word") for number in (0, 1))
    expect(page.locator(".word:not(.seen)")).to_have_count(0)
    expect(page.locator("#lines li").first.locator(".shaky")).to_have_count(3)
    press(page, "Control+Enter")
    saved(page)
    assert len(confirmed(client)) == 2
    first.first.click(modifiers=["Control"])  # An earlier word is only gone to.
    expect(page.locator("#lines li").first.locator("#editor + .word")).to_have_class(
        re.compile("confirmed")
    )
    expect(page.locator(".word:not(.seen, .confirmed)")).to_have_count(0)
    second.last.click(modifiers=["Control"])
    saved(page)
    assert [len(confirmed(client, number)) for number in range(3)] == [4, 2, 0]
    expect(page.locator("#lines li").nth(1).locator(".confirmed + #editor")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")


def test_a_completion_that_comes_late_is_not_shown_at_the_next_word(page, open_page, until):
    def hold(route):
        return asked.append(route) if "prefix" in route.request.post_data_json else route.fallback()

    def requests(count):
        # Playwright runs `hold` only during one of its own calls.
        until(lambda: page.title() and len(asked) == count)

    asked = []
    page.route("**/api/ask*", hold)
    open_page(42)
    saved(page)
    press(page, "Control+a", "q")
    expect(page.locator("#field")).to_have_value("q")
    requests(1)
    press(page, "ArrowDown", "Control+a", "q")
    asked[0].fulfill(json={"text": "quay"})
    requests(2)  # The second waits for the first one's reply.
    assert page.locator("#ghost").text_content() == ""
    asked[1].fulfill(json={"text": "quill"})
    expect(page.locator("#ghost")).to_have_text("uill")


def test_other_words_mend_but_never_the_one_being_edited(page, field, client, write_page):
    lines = ["buzz", "buzz buzz", "buzz buzz buzz"]
    drop(page, write_page(4, lines))
    ids = [line.id for line in stored(client)]
    assert "z" not in "".join(client.read_region(id).text for id in ids)
    expect(field).not_to_have_value("")
    expect(field).to_be_focused()
    page.keyboard.type("fi")
    client.correct(ids[2], lines[2])
    expect(page.locator("#lines li").nth(1)).to_contain_text("z")
    expect(page.locator("#alternatives")).to_contain_text("z")
    page.keyboard.type("x")
    expect(field).to_have_value("fix")
    offered = set()
    for _ in range(6):  # The mended reading may stand anywhere among the alternatives.
        press(page, "Alt+ArrowDown")
        offered.add(field.input_value())
    assert any("z" in text for text in offered)


def test_a_reload_and_a_daemon_restart_lose_nothing(page, field, room, client, open_page):
    open_page(5)
    page.keyboard.type("dea")
    page.reload()
    expect(field).to_have_value("dea")
    room.daemon.kill()
    try:
        expect(page.locator("#offline")).to_be_visible()
        press(page, "r", "Enter", "m", "e")
        expect(page.locator("#saving")).to_have_text("1 change waiting")
        page.reload()
    finally:
        room.start_daemon()
    expect(field).to_have_value("me")
    expect(page.locator("#offline")).to_be_hidden()
    saved(page)
    word = stored(client)[0].words[0]
    assert (word.text, word.confirmed) == ("dear", True)


def test_a_label_whose_reply_was_lost_is_given_once(page, client, open_page):
    open_page(6)
    ids = []

    def lose_first_reply(route):
        if route.request.post_data_json["type"] != "correct":
            return route.continue_()
        ids.append(route.request.post_data_json["id"])
        response = route.fetch()
        return route.abort() if len(ids) == 1 else route.fulfill(response=response)

    page.route("**/api/ask*", lose_first_reply)
    press(page, "Shift+Enter")
    saved(page)
    page.unroute_all(behavior="ignoreErrors")
    assert ids == [ids[0]] * 2
    assert len(client.get(stored(client)[0].id).labels) == 1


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


def test_keys_that_come_before_a_reply_go_where_the_cursor_arrives(page, field, client, open_page):
    open_page(24)
    first = list(client.documents())[-1].document
    open_page(25)
    with held(page, "layout"):  # The first Enter would confirm a word that nobody has seen.
        press(page, "PageUp", "Enter", *"dare", "Enter", *"mem", "PageDown", *"de")
    give(page, "er")
    assert confirmed(client) == ["deer"]
    assert next(lines_of(client.layout(first))).label.split()[:2] == ["dare", "\ufffd"]
    press(page, "PageUp")
    expect(page.locator("#lines #field")).to_have_value("mem")

    press(page, "ArrowDown", "F8")
    saved(page)
    with held(page, "ask"):
        press(page, "Control+z", *"so")
    give(page, "on")
    assert "soon" in list(lines_of(client.layout(first)))[1].label.split()

    page.route("**/api/layout*", lambda route: route.fulfill(status=503, body=AWAY))
    with held(page, "layout"):
        press(page, "PageDown", *"nowhere")
    expect(page.locator("#strays")).to_contain_text("nowhere")


def test_no_reply_takes_the_cursor_from_someone_who_types(
    page, field, client, open_page, write_page
):
    open_page(26)
    line = stored(client)[0]
    with held(page, "drop"):
        page.set_input_files("#files", write_page(27, LINES))
        press(page, *"da")
    expect(page.locator("#notices")).to_contain_text("Took in 1 page")
    client.discard(line.id)
    for _ in range(2):  # The first that is asked for may be from before.
        page.wait_for_event("response", lambda response: "/layout" in response.url)
    press(page, *"re")
    expect(field).to_have_value("dare")
    press(page, "Enter")
    expect(page.locator("#strays")).to_contain_text("dare")
    expect(page.locator("#title")).to_contain_text("page26")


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


def test_the_other_views_show_the_hand(page, client, open_page):
    open_page(9)
    client.correct(stored(client)[2].id, LINES[2])
    page.click("[data-view=search]")
    page.keyboard.type("North")
    press(page, "Enter")
    page.locator("#hits a", has_text=re.compile("page9.*, line 3")).first.click()
    expect(page.locator("#lines li").nth(2)).to_have_class(re.compile("current"))

    page.click("[data-view=checkpoints]")
    page.fill("#checkpoint", "before review")
    press(page, "Enter")
    expect(listed := page.locator("#saved li", has_text="before-review")).to_be_visible()
    page.click("[data-view=review]")
    expect(page.locator("#queue .text").first).to_be_focused()
    page.keyboard.type("queued")
    press(page, "Enter")
    saved(page)
    assert any("queued" in label.text for label in client.labels())
    page.click("[data-view=checkpoints]")
    listed.get_by_text("Restore").click()
    expect(page.locator("#notices")).to_contain_text("Restored")
    assert not any("queued" in label.text for label in client.labels())
    page.once("dialog", lambda dialog: dialog.accept())
    listed.get_by_text("Delete").click()
    expect(listed).to_have_count(0)

    with page.expect_download() as event:
        page.click("[data-binding=csv]")
    assert event.value.suggested_filename == "default.csv"
    assert f"page9,l2,,,{LINES[2]},,yes" in event.value.path().read_text()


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


def test_a_correction_in_another_tab_shows_and_is_replaced_only_on_purpose(
    page, field, client, open_page, second_tab
):
    open_page(11)
    other = second_tab()
    give(other, "deer")
    expect(field).to_have_value("deer")  # Nothing was typed here, so it follows.

    page.keyboard.type("dare")
    press(other, "ArrowLeft")
    give(other, "door")
    expect(page.locator("#lines .rival")).to_contain_text("door")
    press(page, "Enter")
    expect(page.locator("#lines .rival")).to_contain_text("Enter replaces")
    expect(field).to_have_value("dare")
    assert confirmed(client) == ["door"]
    give(page, "")
    assert confirmed(client) == ["dare"]


def test_a_correction_that_has_not_reached_the_tab_is_not_overwritten(
    page, field, client, open_page
):
    open_page(12)
    with held(page, "ask"):
        press(page, *"dare", "Enter")
        client.correct(stored(client)[0].id, "deer men are sent")
    expect(page.locator("#notices")).to_contain_text("“dare” was not saved")
    expect(page.locator("#lines .rival")).to_contain_text("deer")
    expect(page.locator(".word.draft")).to_have_text("dare")
    assert stored(client)[0].text == "deer men are sent"


def test_the_word_under_the_cursor_follows_search_and_a_restore(page, field, client, open_page):
    open_page(13)
    retype_line(page, "quux men are sent")
    saved(page)
    client.checkpoint("quux")
    page.locator("#lines").get_by_text("quux", exact=True).click()
    page.click("[data-view=search]")
    give(page, "quux")
    card = page.locator("#hits .card", has_text="page13").first.locator(".text")
    expect(card).to_have_value("quux")
    card.focus()
    give(page, "deer")
    page.click("[data-view=transcribe]")
    expect(field).to_have_value("deer")
    client.restore("quux")
    expect(field).to_have_value("quux")


def test_a_typed_line_stays_a_line_through_a_reload_and_an_undo(page, field, client, open_page):
    open_page(14)
    press(page, "F2", "Control+a")
    page.keyboard.type("dear men")
    page.reload()
    expect(page.locator("#editor.whole #field")).to_have_value("dear men")
    press(page, "End")
    give(page, " are sent")
    press(page, "Control+z")
    saved(page)
    assert stored(client)[0].label is None
    expect(page.locator("#editor.whole")).to_be_visible()
    press(page, "Control+a")
    give(page, "deer men")
    assert stored(client)[0].label == "deer men"

    page.locator("#lines li").nth(2).locator(".word").first.click()
    give(page, LINES[2])  # All of it, over its first word.
    assert stored(client)[2].label == LINES[2]


@pytest.mark.parametrize(("key", "seed"), [("Escape", 15), ("Control+z", 22)])
def test_text_that_was_dropped_or_undone_can_be_redone(page, field, client, open_page, key, seed):
    open_page(seed)
    page.keyboard.type("dare")
    press(page, key)
    expect(field).not_to_have_value("dare")
    press(page, "Control+y")
    expect(field).to_have_value("dare")
    give(page, "")
    page.click("#undo")
    saved(page)
    assert confirmed(client) == []
    page.reload()
    page.click("#redo")
    expect(field).to_have_value("dare")
    saved(page)
    assert confirmed(client) == ["dare"]


def test_undo_keeps_to_its_tab_and_page_and_says_what_it_did(page, client, open_page, second_tab):
    open_page(23)
    open_page(16)
    give(page, "dare")
    other = second_tab()
    press(other, "Control+z")
    expect(other.locator("#notices")).to_contain_text("nothing to undo")
    press(page, "PageUp")
    expect(page.locator("#title")).not_to_contain_text("page16")
    press(page, "Control+z")
    expect(page.locator("#notices")).to_contain_text("nothing to undo")
    assert confirmed(client) == ["dare"]

    press(other, "F8")
    saved(other)
    press(page, "PageDown")
    expect(page.locator("#title")).to_contain_text("page16")
    press(page, "Control+z")
    expect(page.locator("#notices")).to_contain_text("Nothing changed")
    press(other, "Control+z")
    expect(page.locator("#lines li")).to_have_count(3)
    press(page, "Control+y")
    saved(page)
    assert confirmed(client) == ["dare"]


def test_a_removed_line_comes_back_by_undo_and_by_restore(page, client, open_page):
    open_page(17)
    retype_line(page, "deer men are sent")
    saved(page)
    client.checkpoint("whole")
    for bring_back in (lambda: press(page, "Control+z"), lambda: client.restore("whole")):
        page.locator("#lines li").first.click(position={"x": 70, "y": 15})
        press(page, "F8")
        saved(page)
        assert len(stored(client)) == 2
        bring_back()
        expect(page.locator("#lines li")).to_have_count(3)
        assert stored(client)[0].label == "deer men are sent"


def test_a_checkpoint_name_in_use_is_replaced_only_after_a_question(page, client):
    client.checkpoint("taken")
    expect(page.locator("#saving")).not_to_be_empty()
    page.click("[data-view=checkpoints]")
    page.fill("#checkpoint", "taken")
    before = client.checkpoints()
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as question:
        press(page, "Enter")
    assert "taken already" in question.value.message
    assert client.checkpoints() == before
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Enter")
    expect(page.locator("#saved li")).to_have_count(len(before) + 1)  # The older one stays.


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
    for told in ("notes.doc", "page19.png#l1: kept the correction", "page19.png#l2"):
        expect(report).to_contain_text(told)
    expect(report).not_to_contain_text("#l0")
    assert labels(client) == ["deer men are sent", "some more horses", None]


def test_a_line_is_corrected_around_its_marks(page, field, client, write_page):
    def before_teaching(route):
        layout = route.fetch().json()
        layout["blocks"][0]["lines"][0] |= {"label": None, "changed": 0}
        route.fulfill(json=layout)

    page.route("**/api/layout*", before_teaching)
    drop(page, write_page(20, LINES, ["dear ⟦men⟧ are s[e]nt"]))
    page.locator("#lines li").first.click(position={"x": 70, "y": 15})
    expect(field).to_have_value("dear ⟦men⟧ are s[e]nt")
    field.fill("deer ⟦men⟧ are s[e]nt")
    press(page, "Enter")
    assert download(page, "txt").path().read_text().startswith("deer ⟦men⟧ are s[e]nt\n")
    assert stored(client)[0].label == "deer \ufffd are snt"
    page.unroute_all(behavior="ignoreErrors")


def test_what_was_typed_in_a_closed_tab_passes_to_the_next(page, open_page, second_tab):
    open_page(21)
    page.keyboard.type("dare")
    other = second_tab()
    expect(other.locator("#field")).not_to_have_value("dare")
    page.close()
    while len(other.evaluate("navigator.locks.query()")["held"]) > 1:
        pass
    other.reload()
    expect(other.locator("#field")).to_have_value("dare")


class TestWithTheRealLearner:
    @pytest.fixture
    def desk(self, desk_type, real_daemon, hand):
        yield (made := desk_type(real_daemon.state, hand))
        made.stop()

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
            assert [line.label for line in source.page().lines] == taught
            drop(page, [scan, back])
            assert labels(client) == taught
        assert download(page, "txt").path().read_text().splitlines() == texts
