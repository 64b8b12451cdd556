"""Typing on a page, and taking it back."""

import re

import pytest
from playwright.sync_api import expect

from tests.clients.desk.gestures import (
    LINES,
    answer,
    click_word,
    confirmed,
    drop,
    give,
    held,
    labels,
    press,
    retype_line,
    saved,
    stored,
)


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
    if client.hand in client.status().hands:
        client.wait()  # Or the page is read without labels that the completion then has.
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


def test_undo_gives_the_field_back_its_text_although_the_hand_has_learned(
    page, field, client, write_page
):
    drop(page, write_page(61, ["QXJ KW", "QXJ", "KW QXJ"]))
    expect(field).to_have_value("???")
    give(page, "QXJ")
    client.correct(stored(client)[1].id, "QXJ")
    client.settle()
    assert all("QXJ" in client.read_region(line.id).text for line in stored(client))
    with held(page, "changes"):
        press(page, "Control+z")
        saved(page)
        assert (field.input_value(), confirmed(client)) == ("???", [])


def test_undo_after_emptying_a_word_takes_back_no_label(page, field, client, open_page):
    open_page(62)
    give(page, "dare")
    press(page, "ArrowDown")
    word = field.input_value()
    press(page, "Backspace", "Control+z")
    saved(page)
    assert (field.input_value(), confirmed(client)) == (word, ["dare"])


def test_a_typed_word_stays_through_a_split_and_a_double_click_removes_one_line(
    page, client, open_page
):
    open_page(57)
    page.keyboard.type("dare")
    click_word(page, 0, 2)
    page.click("#split")
    expect(page.locator("#lines li")).to_have_count(4)
    expect(page.locator("#lines li").first.locator(".draft")).to_have_text("dare")
    expect(page.locator("#strays")).to_be_hidden()
    click_word(page, 0, 0)
    give(page, "")
    assert confirmed(client) == ["dare"]

    page.dblclick("#remove-line")
    saved(page)
    assert len(stored(client)) == 3


def test_nothing_collides_in_a_small_window(page, open_page):
    page.set_viewport_size({"width": 1024, "height": 700})
    open_page(58, stem="Letters of the harbour clerk, bundle 3")
    for bar in page.locator(".tools, #line-tools, header").all():
        assert bar.evaluate("(bar) => bar.scrollWidth <= bar.clientWidth")


def test_a_refusal_is_told_in_plain_words(page, client, open_page):
    open_page(59)
    with held(page, "ask"):
        press(page, *"dare", "Enter")
        client.discard(stored(client)[0].id)
    told = "“dare” was not saved: its line or page was removed or redrawn"
    expect(page.locator("#notices .problem")).to_have_text(told)
    answer(page, "[aria-current] .rename", "x" * 5000)
    expect(page.locator("#notices")).to_contain_text("That is too long. It may have")
