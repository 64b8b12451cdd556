"""Several tabs, slow replies and restarts: nothing that is typed is lost or overwritten unseen."""

import pytest
from playwright.sync_api import expect

from copista.clients.workflows.stored import lines_of
from tests.clients.desk.gestures import (
    LINES,
    click_word,
    confirmed,
    download,
    drop,
    give,
    held,
    press,
    saved,
    stored,
)

AWAY = "The daemon is not running."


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
    give(page, "")
    expect(page.locator("#lines .rival")).to_contain_text("door. Enter replaces")
    click_word(page, 0, 0)
    expect(field).to_have_value("dare")
    assert confirmed(client) == ["door"]
    give(page, "")
    assert confirmed(client) == ["dare"]
    expect(page.locator("#notices .problem")).to_have_count(0)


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


@pytest.mark.parametrize(("theirs", "seed"), [("to", 50), ("to-", 51)])
def test_a_line_that_is_open_leaves_a_word_that_another_tab_gave(
    page, field, client, write_page, second_tab, theirs, seed
):
    drop(page, write_page(seed, ["to go to-"]))
    client.correct(stored(client)[0].words[0].id, "to")
    expect(field).to_have_value("to")
    other = second_tab()
    press(page, "F2")
    field.fill("to go to-" if theirs == "to" else "to go too")
    click_word(other, 0, 2)
    give(other, theirs)
    give(page, "")
    expect(page.locator("#lines .rival")).to_contain_text(theirs)
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    assert confirmed(client) == ["to", theirs]


def test_an_old_tab_goes_on_with_a_desk_that_was_started_anew(
    page, browser, desk_type, room, client, open_page
):
    open_page(60)
    first = desk_type(room.daemon.state)
    with browser.new_context() as context:
        try:
            (old := context.new_page()).goto(first.address)
            expect(old.locator("#lines #editor:not(.whole) #field")).to_be_focused()
        finally:
            first.stop()
        press(old, *"dare", "Enter")
        assert old.text_content("#saving") == "1 change waiting"  # At once.
        second = desk_type(first.state, options=["--state", first.state, f"--port={first.port}"])
        try:
            (new := context.new_page()).goto(second.address)
            assert download(new, "txt").path().read_text().startswith("dare ")
            saved(new)
            give(old, "mean")
            old.reload()
            expect(old.locator("#lines .confirmed.word")).to_have_text(["dare", "mean"])
        finally:
            second.stop()
