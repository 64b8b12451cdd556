"""A volume and its team, at a desk that reaches its daemon over TCP."""

import getpass
import io
import random
import socket
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest
from PIL import Image
from playwright.sync_api import expect

from copista.clients.workflows.stored import lines_of
from copista.proto.keys import Keyring
from copista.proto.messages import Block, Region
from tests.clients.desk.gestures import (
    LINES,
    answer,
    confirmed,
    download,
    drag,
    give,
    labels,
    press,
    retype_line,
    saved,
    stored,
)

PORTS = range(20_000, 30_000)
"""Below those that the system hands out, which another process might take meanwhile."""


def free_pair():
    while True:
        port = random.choice(PORTS)
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + 1)),
        ):
            return port


@pytest.fixture(scope="module")
def room(own_daemon):
    port = free_pair()
    return SimpleNamespace(daemon=own_daemon(config=f"tcp.port = {port}"), port=port)


@pytest.fixture(scope="module")
def desk(desk_type, room, tmp_path_factory):
    home = tmp_path_factory.mktemp("anna")
    Keyring(room.daemon.folder).add("anna", "administer", home / "key")
    options = ["--endpoint", f"tcp://127.0.0.1:{room.port}", "--key", home / "key"]
    yield (made := desk_type(room.daemon.state, options=options, COPISTA_STATE=str(home)))
    made.stop()


def names(client):
    return [each.name for each in client.documents()]


def spans(client):
    return [
        (min(x for x, _ in line.polygon), max(x for x, _ in line.polygon))
        for line in stored(client)
    ]


def test_pages_are_listed_renamed_moved_and_removed(page, client, print_page):
    long = "Letters of the harbour clerk to his master, bundle 3, fol. 12 v."
    (scan, lines), (blank, _) = print_page("volume one", "volume two"), print_page("")
    line = client.document(scan, [Block(lines)], name="letter").blocks[0].lines[0]
    client.correct(line.id, "volume one")
    for name in ("blank 1", "blank 2"):
        client.document(blank, [], name=name)
    listed, title = page.locator("#pages .name"), page.locator("#title")
    expect(listed).to_have_text(["letter", "blank 1", "blank 2"])
    expect(page.locator("#pages progress").first).to_have_attribute("title", "1 of 2 confirmed")
    expect(page.locator("#pages .trust").first).to_contain_text("% wrong")
    expect(page.locator("#pages img").first).to_have_js_property("naturalWidth", 128)

    answer(page, "[aria-current] .rename", long)
    expect(title).to_have_text(long)
    assert download(page, "txt").suggested_filename.startswith(long[:-1])
    answer(page, "[aria-current] .reorder", "2")
    expect(listed).to_have_text(["blank 1", long, "blank 2"])
    listed.last.drag_to(listed.first)
    expect(listed).to_have_text(["blank 2", "blank 1", long])
    assert names(client) == ["blank 2", "blank 1", long]

    page.click("[data-view=search]")
    give(page, "volume one")
    expect(page.locator("#hits .card").first).to_contain_text(long)
    listed.last.click()
    answer(page, "[aria-current] .remove")
    expect(title).to_have_text("blank 2")
    press(page, "PageDown")  # There is no line, and the same scan follows.
    expect(title).to_have_text("blank 1")
    page.fill("#filter", "K 2")
    expect(page.locator("#pages li:visible .name")).to_have_text(["blank 2"])
    page.click("[data-view=search]")
    expect(page.locator("#hits .card")).to_have_count(0)


def test_a_page_to_look_at_is_listed_alone_and_its_lines_are_found(page, client, write_page):
    for seed, name in ((5, "whole"), (6, "empty")):
        scan = write_page(seed, LINES)[0].read_bytes()
        line = Region([(60, 70), (500, 70), (500, 134), (60, 134)])
        layout = client.document(scan, [Block([line])] if name == "whole" else [], name=name)
        for region in lines_of(layout):
            client.correct(region.id, LINES[0])
    listed, doubtful = page.locator("#pages li:visible .name"), page.locator("#doubtful")
    expect(listed).to_have_text(["whole", "empty"])
    expect(doubtful).to_have_text("1 to look at")
    doubtful.click()
    expect(listed).to_have_text(["empty"])
    expect(page.locator("#pages li:visible .reasons")).to_contain_text("no readable writing")
    listed.click()
    expect(page.locator("#title")).to_have_text("empty")
    answer(page, "#find")
    expect(page.locator("#lines li")).to_have_count(len(LINES))


def test_a_refit_that_keeps_crashing_is_shown(page, client, traps, print_page):
    scan, lines = print_page("frail")
    client.correct(client.document(scan, [Block(lines)]).given[0], "frail")
    (broken := traps.folder / "broken-refit").touch()
    client.configure(C=2.0)
    expect(page.locator("#advice")).to_contain_text("refit keeps crashing")
    broken.unlink()
    client.configure(C=3.0)
    client.settle()
    expect(page.locator("#counts")).not_to_contain_text("refit")


def test_a_thumbnail_that_fails_says_so_and_is_asked_for_again(page, client, print_page):
    page.route("**/api/thumbnail*", lambda route: route.abort())
    client.document(print_page("torn")[0], [], name="torn")
    expect(page.get_by_alt_text("no picture")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    client.retitle(next(client.documents()).place, "mended")
    expect(page.locator("#pages img")).to_have_js_property("naturalWidth", 128)
    expect(page.get_by_alt_text("no picture")).to_have_count(0)


def test_a_volume_that_is_being_written_shows_its_progress(page, client, open_page, traps):
    open_page(7)
    client.settle()
    traps.arm("learn")
    client.correct(stored(client)[0].id, LINES[0])
    traps.await_worker("learn")  # The page cannot be read again meanwhile.
    with page.expect_download():
        page.click("[data-binding=csv]")
        expect(page.locator("#notices")).to_have_text("Writing page 1 of 1…")
        traps.release("learn")
    expect(page.locator("#notices")).to_be_empty()


def test_text_that_is_typed_with_a_revoked_key_is_sent_with_a_new_one(
    browser, desk_type, room, client, print_page, page, tmp_path
):
    @contextmanager
    def desk_of(name, port):
        keyring.add(name, "teach", key := tmp_path / name)
        options = ["--endpoint", f"tcp://127.0.0.1:{room.port}", "--key", key, f"--port={port}"]
        started = desk_type(room.daemon.state, options=options, COPISTA_STATE=str(tmp_path))
        try:
            other.goto(started.address)
            expect(other.locator("#lines #editor:not(.whole) #field")).to_be_focused()
            yield
        finally:
            started.stop()

    scan, lines = print_page("deer men")
    client.document(scan, [Block(lines)])
    keyring, port = Keyring(room.daemon.folder), free_pair()
    with browser.new_context() as context:
        other = context.new_page()
        with desk_of("ben", port):
            keyring.revoke("ben")
            expect(other.locator("#offline")).to_contain_text("does not admit this key")
            press(other, *"deer", "Enter")
            expect(other.locator("#saving")).to_have_text("1 change waiting")
        with desk_of("ben-2", port):
            saved(other)
    assert (confirmed(client), stored(client)[0].author) == (["deer"], "ben-2")


def test_lines_are_split_joined_moved_and_reordered_with_their_text(page, client, open_page):
    open_page(1)
    retype_line(page, LINES[0])
    page.locator("#lines li").first.get_by_text("are", exact=True).click()
    (left, right), *_ = spans(client)
    page.click("#split")
    saved(page)
    assert labels(client) == ["dear men", "are sent", None, None]
    (_, end), (start, _), *_ = spans(client)
    assert left < end == start < right

    press(page, "Control+Shift+ArrowDown")
    saved(page)
    assert labels(client) == ["dear men", None, "are sent", None]
    page.click("#earlier")
    page.click("#join")
    saved(page)
    assert (labels(client), spans(client)[0]) == ([LINES[0], None, None], (left, right))

    page.click("#move")
    drag(page, (200, 100), (180, 100))
    saved(page)
    page.click("#move")
    drag(page, (right - 22, 100), (right + 18, 100))
    saved(page)
    assert labels(client)[0] == LINES[0]
    assert spans(client)[0] == pytest.approx((left - 20, right + 20), abs=4)

    press(page, *["Control+z"] * 3)
    saved(page)
    assert labels(client) == ["dear men", "are sent", None, None]
    press(page, "Control+y")
    saved(page)
    assert (labels(client), spans(client)[0]) == ([LINES[0], None, None], (left, right))


def test_a_page_on_its_side_is_shown_upright_and_drawn_on(page, client, write_page):
    upright = Image.open(write_page(2, LINES)[0])
    upright.rotate(90, expand=True).save(file := io.BytesIO(), "PNG")
    line = Region([(70, 840), (70, 400), (134, 400), (134, 840)], [(120, 840), (120, 400)])
    client.document(file.getvalue(), [Block([line])], name="sideways")
    scan = page.locator("#scan")
    expect(scan).to_have_attribute("viewBox", f"0 0 900 {upright.height}")
    expect(page.locator("#lines #field")).to_be_focused()
    press(page, "F9")
    drag(page, (50, 140), (500, 200))
    give(page, LINES[1])
    assert labels(client) == [None, LINES[1]]
    (x0, y0), (x1, y1) = stored(client)[1].baseline
    assert (x0, y0, x1, y1) == pytest.approx((185, 850, 185, 400), abs=3)
    assert next(client.documents()).turn == 90

    page.click("#turn")
    expect(scan).to_have_attribute("viewBox", f"0 0 {upright.height} 900")
    assert next(client.documents()).turn == 180


def test_colleagues_see_each_others_work_and_its_history(
    page, field, browser, desk_type, room, client, open_page
):
    open_page(3)
    local = desk_type(room.daemon.state)
    with browser.new_context() as context:
        try:
            (other := context.new_page()).goto(local.address)
            expect(other.locator("#lines #field")).to_be_focused()
            press(page, "F3")
            retype_line(page, "deer men are sent")
            expect(other.locator(".author").first).to_have_attribute("data-name", "anna")
            press(other, "ArrowUp")
            give(other, "dear")
        finally:
            local.stop()  # With a tab open.
    saved(page)
    press(page, "ArrowUp")
    expect(field).to_have_value("dear")
    expect(page.locator("#history span")).to_have_text(["dear", "deer men are sent"])
    expect(page.locator("#history small")).to_contain_text([getpass.getuser(), "anna"])


def test_the_cursor_follows_text_that_runs_leftward(page, field, open_page):
    texts = ["שלום", "רב", "לכם", "אחי"]

    def in_hebrew(route):
        layout = route.fetch().json()
        line = layout["blocks"][0]["lines"][0]
        pairs = zip(reversed(line["words"]), texts, strict=False)
        line["words"] = [word | {"text": text} for word, text in pairs]
        line["text"] = " ".join(word["text"] for word in line["words"])
        route.fulfill(json=layout)

    page.route("**/api/layout*", in_hebrew)
    open_page(4)
    press(page, "ArrowLeft")
    expect(field).to_have_value(texts[1])
    expect(page.locator("#lines li").first.locator(".word")).to_have_text([texts[0], *texts[2:]])
    page.unroute_all(behavior="ignoreErrors")


def test_lexicons_are_listed_and_deleted(page, client):
    client.lexicon("ports", ["Cadiz", "Vigo"])
    expect(page.locator("#saving")).not_to_be_empty()
    page.click("[data-view=checkpoints]")
    expect(page.locator("#lexicons li")).to_contain_text("2 words")
    answer(page, "#lexicons button")
    expect(page.locator("#lexicons li")).to_have_count(0)
    assert client.lexicons() == {}
