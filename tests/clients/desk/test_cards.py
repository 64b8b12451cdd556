"""Search, Review and the other views."""

import re

import pytest
from playwright.sync_api import expect

from copista.clients.workflows.stored import lines_of
from copista.proto.messages import Block
from tests.clients.desk.gestures import (
    LINES,
    confirmed,
    give,
    labels,
    press,
    retype_line,
    saved,
    stored,
)


@pytest.mark.thorough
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


def search(page, query):
    page.click("[data-view=search]")
    page.fill("#query", query)
    page.press("#query", "Enter")
    expect(page.locator("#more")).to_be_visible()
    return page.locator("#hits .card")


def texts(cards):
    return cards.locator(".text").evaluate_all("(all) => all.map((each) => each.value)")


def correct_ticked(page, text):
    page.fill("#correction", text)
    page.click("#apply")
    saved(page)


@pytest.fixture
def add_page(page, client, print_page):
    """Add a page that is read. Its lines have the labels that are given, or none."""

    def added(lines, given=()):
        scan, regions = print_page(*lines)
        layout = client.document(scan, [Block(regions)])
        for line, text in zip(lines_of(layout), given, strict=False):
            client.correct(line.id, text)
        client.settle()
        for line in lines_of(layout):
            client.read_region(line.id)
        expect(page.locator("#lines li")).to_have_count(len(lines))

    return added


def test_one_correction_goes_to_the_ticked_hits_and_is_undone(page, client, add_page):
    lines = ["to Smyth, then", "Smyth is in", "no Smyth", "a Smith"]
    add_page(lines, lines)
    cards = search(page, "sm*th")
    expect(cards.first.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.check("#tick-likely")
    cards.filter(has_text="line 3").locator("img").click()
    correct_ticked(page, "Smith")
    assert labels(client) == ["to Smith, then", "Smith is in", "no Smyth", "a Smith"]

    cards.filter(has_text="line 1").get_by_text("Undo").click()
    expect(page.locator("#notices")).to_contain_text("Took back 2 labels")
    assert labels(client) == lines
    assert texts(cards) == ["Smyth,", "Smyth", "Smyth", "Smith"]
    expect(page.locator("#lines .draft")).to_have_count(0)

    page.click("#search .redo-last")
    expect(search(page, "smith")).to_have_count(3)
    page.get_by_role("button", name="Undo “Smith,” in 3 places").click()
    expect(cards).to_have_count(1)
    assert labels(client) == lines


def test_a_correction_replaces_the_match_and_no_more(page, client, add_page):
    lines = ["bythe gate", "Jon Smyth came", "Smyth, Jon"]
    add_page(lines, ["by the gate", "Jon Smyth came"])
    cards = search(page, "the")
    assert texts(cards) == ["by the"]
    cards.locator(".tick").check()
    correct_ticked(page, "thy")

    assert texts(search(page, "jon smyth")) == ["Jon Smyth"]
    expect(cards.locator("img")).not_to_have_js_property("naturalWidth", 0)
    cards.locator(".tick").check()
    correct_ticked(page, "John Smith")
    assert labels(client)[:2] == ["by thy gate", "John Smith came"]


def test_every_hit_can_be_reached_and_only_likely_ones_are_ticked_at_once(page, add_page):
    def with_doubts(route):
        reply = route.fetch().json()
        for hit in reply.get("hits", [])[40:]:
            hit["confidence"] = 0.5
        route.fulfill(json=reply)

    lines = ["on " * 6 + letter for letter in "abcdefhikmn"]
    add_page(lines, lines[:10])
    page.route("**/api/ask*", with_doubts)
    expect(cards := search(page, "on")).to_have_count(60)
    page.check("#tick-likely")
    expect(page.locator("#apply")).to_have_text("Correct 40 ticked places")
    page.click("#more")
    expect(cards).to_have_count(66)
    page.check("#unconfirmed")
    expect(cards).to_have_count(6)
    page.unroute_all(behavior="ignoreErrors")


def test_review_shows_only_typed_words_as_a_label_and_one_text_in_both_lists(
    page, client, add_page
):
    client.retract(since=0)
    add_page(["jug fig wax", "jug wax fig", "fig jug wax"], ["jug fig wax", "jug wax fig"])
    client.correct(stored(client)[2].words[1].id, "jog")
    client.settle()
    page.click("[data-view=review]")
    queued, doubted = page.locator("#queue .text"), page.locator("#suspects .card")
    expect(queued).to_have_value(re.compile(r"\S+ jog \S+"))
    expect(doubted := doubted.filter(has_text="line 3").locator(".text")).to_have_value("jog")
    doubted.fill("jug")
    give(page, "")
    assert confirmed(client, 2) == ["jug"]
    expect(queued).to_have_value(re.compile(r"\S+ jug \S+"))
    queued.fill("fig jag wax")
    give(page, "")
    assert labels(client)[2] == "fig jag wax"
    expect(doubted).to_be_hidden()
