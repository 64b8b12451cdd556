"""The desk's page in Chromium, as a transcriber uses it."""

import random
import re

import pytest
from playwright.sync_api import expect

from copista.clients.cli.documents import lines_of
from copista.clients.formats.finding import find_pages

WORDS = ["the", "men", "are", "sent", "to", "horse", "north", "road", "and", "some", "more", "dear"]
LINES = ["dear men are sent", "some more horse", "the north road"]


def drop(page, files):
    expect(page.locator("#saving")).not_to_be_empty()  # The page has started.
    page.set_input_files("#files", files)
    expect(page.locator("#title")).to_have_text(files[0].name)


def saved(page):
    page.wait_for_function("() => !Object.keys(localStorage).some(k => k.includes('/outbox/'))")


def stored(client):
    """The lines of the newest document."""
    return list(lines_of(client.layout(list(client.documents())[-1].document)))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype_line(page, text):
    press(page, "F2", "Control+a")
    page.keyboard.type(text)
    press(page, "Enter")


def download(page, format):
    with page.expect_download() as event:
        page.click(f"[data-format={format}]")
    return event.value


@pytest.fixture
def field(page):
    return page.locator("#field")


@pytest.fixture
def open_page(page, client, write_page):
    """Open a new page that a taught hand has read, with the cursor on its first word."""

    def opened(seed, **options):
        if not any(each.source == "page0.png" for each in _documents(client)):
            lines = [" ".join(random.Random(n).sample(WORDS, 5)) for n in range(14)]
            drop(page, write_page(0, lines, lines))
            client.wait()
        drop(page, files := write_page(seed, LINES, **options))
        for line in stored(client):
            client.read_region(line.id)
        page.reload()
        expect(page.locator("#editor:not(.whole) #field")).to_be_focused()
        return files

    return opened


def _documents(client):
    return client.documents() if client.status().hands else ()


def test_a_newcomer_is_led_from_a_bare_scan_to_a_first_reading(page, client, write_page):
    expect(page.locator("#welcome")).to_be_visible()
    drop(page, write_page(1, LINES)[:1])
    expect(page.locator("#advice")).to_contain_text("Type the line")
    page.keyboard.type(LINES[0])
    press(page, "Enter")
    expect(page.locator("#lines li").nth(2)).to_have_text(re.compile(r"\w"))
    assert [label.text for label in client.labels()] == LINES[:1]
    page.keyboard.type(LINES[1])
    press(page, "Enter")
    page.keyboard.type(LINES[2])  # The line was read by now, yet it is taken whole.
    press(page, "Enter")
    saved(page)
    assert [label.text for label in client.labels()] == LINES


def test_the_keyboard_confirms_corrects_picks_and_undoes(page, field, client, open_page):
    open_page(2)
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


def test_tab_takes_the_completion_of_what_is_typed(page, field, open_page):
    open_page(3)
    press(page, "F2", "Control+a")
    page.keyboard.type("dear men a")
    expect(page.locator("#ghost")).to_have_text("re sent")
    press(page, "Tab")
    expect(field).to_have_value(LINES[0])


def test_other_words_mend_but_never_the_one_being_edited(page, field, client, write_page):
    lines = ["fizz buzz"] * 5
    drop(page, write_page(4, lines))
    ids = [line.id for line in stored(client)]
    assert "z" not in "".join(client.read_region(id).text for id in ids)
    page.reload()
    expect(field).to_be_focused()
    page.keyboard.type("fi")
    for id in ids[2:]:
        client.correct(id, "fizz buzz")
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
    box = page.locator("#scan").bounding_box()
    scale = box["width"] / 900
    page.mouse.move(box["x"] + 50 * scale, box["y"] + 135 * scale)
    page.mouse.down()
    page.mouse.move(box["x"] + 600 * scale, box["y"] + 195 * scale)
    page.mouse.up()
    expect(page.locator("#lines li").nth(1)).to_have_class("current")
    expect(page.locator("#lines li")).to_have_count(3)
    retype_line(page, "some more horses")
    saved(page)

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
    scan, _ = write_page(8, LINES, ["dear m[e]n are sent", LINES[1]])
    dragged = {"items": [], "files": [str(scan.parent)], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    expect(page.locator("#saving")).not_to_be_empty()
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": dragged})
    expect(page.locator("#title")).to_have_text(scan.name)
    assert stored(client)[1].confirmed
    assert "dear m[e]n are sent" in download(page, "page").path().read_text()


def test_the_other_views_show_the_hand(page, client, open_page):
    open_page(9)
    page.click("[data-view=search]")
    page.keyboard.type("North")
    press(page, "Enter")
    page.locator("#hits a", has_text="page9.png, line 3").first.click()
    expect(page.locator("#lines li").nth(2)).to_have_class("current")
    page.click("[data-view=alphabet]")
    expect(page.get_by_alt_text("A cut of h").first).to_be_visible()

    page.click("[data-view=checkpoints]")
    page.fill("#checkpoint", "before review")
    press(page, "Enter")
    expect(page.locator("#saved b")).to_have_text("before-review")
    page.click("[data-view=review]")
    expect(page.locator("#queue input").first).to_be_focused()
    page.keyboard.type("queued")
    press(page, "Enter")
    saved(page)
    assert any("queued" in label.text for label in client.labels())
    page.click("[data-view=checkpoints]")
    page.click("#saved button")
    expect(page.locator("#saved li")).to_have_count(2)
    assert not any("queued" in label.text for label in client.labels())


def test_markup_in_text_and_file_names_stays_text(page, client, open_page):
    markup = "<img src=x onerror=f()>"
    open_page(10, stem=markup)
    retype_line(page, markup)
    saved(page)
    expect(page.locator("#lines li").first).to_have_text(markup)
    expect(page.locator("#pages .name").last).to_have_text(f"{markup}.png")
    assert page.locator("#lines img, #pages img, #title img").count() == 0
    assert "&lt;img" in download(page, "page").path().read_text()
    page.locator("#pages .remove").last.click()
    expect(page.locator("#pages")).not_to_contain_text(markup)
    assert not any(markup in each.source for each in client.documents())
