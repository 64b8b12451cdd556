"""Long random work in two tabs, against a plain model of the page.

After each step both screens, the daemon's layout and the downloads must agree with the model.
To look harder, set DESK_SEEDS to the number of sequences.
"""

import os
import time
from collections import Counter
from random import Random
from typing import NamedTuple
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from copista.clients.inputs.finding import find_pages
from tests.clients.desk.gestures import click_word, drag, drop, press, saved, stored

ROWS = ["dear men are sent", "some more big horse", "the north road ends", "four old cows walk"]
INK = [row.split() for row in ROWS]
STEPS = Counter(type=4, mark=2, retype=2, clash=1, undo=4, redo=1, checkpoint=1, restore=2)
STEPS.update(draw=2, move=2, split=3, join=2, reorder=2, remove=2, restart=1)
"""How often a sequence has each."""
QUICK_POLLS = """{
  const soon = setTimeout;
  setTimeout = (call, wait, ...given) => soon(call, wait === 400 ? 100 : wait, ...given);
}"""
SCREEN = """() => {
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const states = ["draft", "waiting", "confirmed", "word"];
  const cell = (word) => word.id === "editor"
    ? [word.querySelector("#field").value, word.className || "cursor"]
    : [word.textContent, states.find((state) => word.classList.contains(state))];
  return {
    lines: all("#lines li").map((line) => all(".word, #editor", line).map(cell)),
    outlines: all("#outlines polygon").map((each) => each.getAttribute("points")),
    troubles: all("#strays li, #notices .problem").map((each) => each.textContent),
  };
}"""


class Line(NamedTuple):
    row: int
    start: int
    """Its first word's place in the row."""
    typed: tuple[str | None, ...]
    """For each word, its label."""
    polygon: list | None = None
    """As the daemon first gave it."""

    @property
    def ink(self):
        return INK[self.row][self.start : self.start + len(self.typed)]


class Work:
    """Each step does something in a tab and returns the lines that follow, or None if it cannot."""

    def __init__(self, tabs, client, room, random):
        self.tabs, self.client, self.room, self.random = tabs, client, room, random
        self.lines = [Line(row, 0, (None,) * len(words)) for row, words in enumerate(INK)]
        self.done, self.undone, self.checkpoints, self.count = [], [], {}, 0

    def take(self, step):
        self.tab, self.count = self.random.choice(self.tabs), self.count + 1
        before = self.lines
        if (after := getattr(self, step)()) is None:
            return False
        saved(self.tab)
        if step not in ("undo", "redo", "checkpoint", "restore", "restart"):
            self.done, self.undone = [*self.done, (self.tab, before)], []
        self.lines = after
        return True

    def choose(self, is_fit=lambda line: True, first_word=0):
        """Put the cursor on a word of some line."""
        if not (fit := [n for n, line in enumerate(self.lines) if is_fit(line)]):
            return None, None, None
        line = self.lines[number := self.random.choice(fit)]
        self.go(number, word := self.random.randrange(first_word, len(line.typed)))
        return number, line, word

    def go(self, number, word):
        click_word(self.tab, number - 1, 0)  # That closes a line that is open whole.
        click_word(self.tab, number, word)

    def with_lines(self, number, *lines):
        return [*self.lines[:number], *lines, *self.lines[number + 1 :]]

    def with_word(self, number, word, text):
        typed = self.lines[number].typed
        line = self.lines[number]._replace(typed=(*typed[:word], text, *typed[word + 1 :]))
        return self.with_lines(number, line)

    def enter(self, text):
        self.tab.keyboard.insert_text(text)
        press(self.tab, "Enter")

    def marked(self, word):
        """A new text each time, from which the hand learns the same."""
        return f"{word[:2]}[{self.count}]{word[2:]}"

    def type(self):
        number, line, word = self.choose()
        text = self.marked(line.ink[word]) if line.typed[word] else line.ink[word]
        self.enter(text)
        return self.with_word(number, word, text)

    def mark(self):
        number, line, word = self.choose()
        struck = f"⟦{line.ink[word]}⟧"
        self.enter(text := self.marked(line.ink[word]) if line.typed[word] == struck else struck)
        return self.with_word(number, word, text)

    def retype(self):
        number, line, _ = self.choose()
        press(self.tab, "F2", "Control+a")
        self.enter(" ".join(typed := (self.marked(line.ink[0]), *line.ink[1:])))
        return self.with_lines(number, line._replace(typed=typed))

    def clash(self):
        """The other tab is quicker, and this one gives way."""
        number, line, word = self.choose()
        late, self.tab = self.tab, self.tabs[self.tab is self.tabs[0]]
        late.keyboard.insert_text("late")
        self.go(number, word)
        self.enter(text := self.marked(line.ink[word]))
        saved(self.tab)
        press(late, "Enter")
        expect(late.locator("#lines .rival q")).to_have_text(text)
        saved(late)
        click_word(late, number, word)
        press(late, "Escape")
        return self.with_word(number, word, text)

    def draw(self):
        if not (bare := sorted({*range(len(ROWS))} - {line.row for line in self.lines})):
            return None
        top = 70 * (1 + (row := self.random.choice(bare)))
        self.tab.click("#draw")
        drag(self.tab, (50, top), (self.random.choice((600, 620)), top + 62))
        later = (number for number, line in enumerate(self.lines) if line.row > row)
        number = next(later, len(self.lines))
        return [*self.lines[:number], Line(row, 0, (None,) * len(INK[row])), *self.lines[number:]]

    def move(self):
        number, line, _ = self.choose()
        xs, ys = zip(*line.polygon, strict=True)
        x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
        shift = 4 if min(ys) <= 70 * (1 + line.row) else -4
        self.tab.click("#move")
        drag(self.tab, (x, y), (x, y + shift))
        saved(self.tab)
        top = min(y for _, y in stored(self.client)[number].polygon)
        assert top == pytest.approx(min(ys) + shift, abs=2)
        return self.with_lines(number, line._replace(polygon=None))

    def split(self):
        number, line, word = self.choose(lambda line: len(line.typed) > 1, first_word=1)
        if not line:
            return None
        self.tab.click("#split")
        first, rest = line.typed[:word], line.typed[word:]
        parts = Line(line.row, line.start, first), Line(line.row, line.start + word, rest)
        return self.with_lines(number, *parts)

    def pair(self, line):
        """The two lines of its row, if there are just two and they touch."""
        pair = sorted((each for each in self.lines if each.row == line.row), key=lambda x: x.start)
        return len(pair) == 2 and pair[0].start + len(pair[0].typed) == pair[1].start and pair

    def join(self):
        if not (line := self.choose(self.pair)[1]):
            return None
        self.tab.click("#join")
        left, right = self.pair(line)
        joined = Line(left.row, left.start, left.typed + right.typed)
        return [joined if each == left else each for each in self.lines if each != right]

    def reorder(self):
        number, line, _ = self.choose()
        later = number == 0 or (line != self.lines[-1] and self.random.random() < 0.5)
        self.tab.click("#later" if later else "#earlier")
        lines = self.with_lines(number)
        lines.insert(number + (1 if later else -1), line)
        return lines

    def remove(self):
        if len(self.lines) <= 2:
            return None
        number, _, _ = self.choose()
        press(self.tab, "F8")
        return self.with_lines(number)

    def travel(self, behind, ahead, button):
        if not behind:
            return None
        self.tab, lines = behind.pop()
        ahead.append((self.tab, self.lines))
        self.tab.click(button)
        return lines

    def undo(self):
        return self.travel(self.done, self.undone, "#undo")

    def redo(self):
        return self.travel(self.undone, self.done, "#redo")

    def checkpoint(self):
        self.tab.click("[data-view=checkpoints]")
        self.tab.fill("#checkpoint", name := f"step-{time.time_ns()}")
        press(self.tab, "Enter")
        expect(self.tab.locator("#saved")).to_contain_text(name)
        self.tab.click("[data-view=transcribe]")
        self.checkpoints[name] = self.lines
        return self.lines

    def restore(self):
        if not self.checkpoints:
            return None
        name = self.random.choice(list(self.checkpoints))
        self.tab.click("[data-view=checkpoints]")
        self.tab.locator("#saved li", has_text=name).get_by_text("Restore").click()
        self.tab.get_by_text(f"Restored {name}").click()
        self.tab.click("[data-view=transcribe]")
        self.done, self.undone = [], []
        return self.checkpoints[name]

    def restart(self):
        self.room.daemon.kill()
        self.room.start_daemon()
        self.tab.reload()
        return self.lines

    def check_screens(self):
        """The layout against the model, and each screen against the layout."""
        lines = stored(self.client)
        typed = [tuple(w.text if w.confirmed else None for w in line.words) for line in lines]
        assert typed == [line.typed for line in self.lines]
        polygons = [line.polygon for line in lines]
        pairs = list(zip(self.lines, polygons, strict=True))
        assert polygons == [line.polygon or polygon for line, polygon in pairs]
        for tab in self.tabs:
            screen = tab.evaluate(SCREEN)
            assert not screen["troubles"]
            assert screen["outlines"] == [" ".join(f"{x},{y}" for x, y in p) for p in polygons]
            for shown, line in zip(screen["lines"], lines, strict=True):
                assert_shows(shown, line)
        self.lines = [line._replace(polygon=polygon) for line, polygon in pairs]

    def check_download(self, desk, format, scan):
        place = next(self.client.documents()).place
        address = f"/api/download?place={place}&format={format}&{desk.query}"
        with urlopen(f"http://127.0.0.1:{desk.port}{address}") as reply:
            data = reply.read()
        lines = stored(self.client)
        if format == "txt":
            assert data.decode().splitlines() == [line.text for line in lines]
            return
        scan.with_suffix(".xml").write_bytes(data)
        (source,) = find_pages([scan.parent])
        written = [(line.text, list(line.polygon)) for line in source.page().lines]
        assert written == [(line.text, line.polygon) for line in lines]


def assert_shows(shown, line):
    """The field keeps a reading that the hand has changed since, but follows every label."""
    if shown[0][1] == "whole":
        assert {word.text for word in line.words if word.confirmed} <= {*shown[0][0].split()}
        return
    assert len(shown) == len(line.words)
    for (text, state), word in zip(shown, line.words, strict=True):
        if state != "cursor":
            assert (text, state) == (word.text, "confirmed" if word.confirmed else "word")
        elif word.confirmed:
            assert text == word.text


def eventually(check):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            return check()
        except AssertionError:
            time.sleep(0.05)
    return check()


@pytest.mark.parametrize("seed", range(int(os.environ.get("DESK_SEEDS", "1"))))
def test_screens_layout_and_downloads_agree_with_the_model(
    page, second_tab, client, desk, room, write_page, draw, seed
):
    for row in ROWS:
        client.teach(draw(row), row, "line")
    client.wait()
    page.context.add_init_script(QUICK_POLLS)
    page.reload()
    drop(page, files := write_page(seed % 50, ROWS))
    work = Work([page, second_tab()], client, room, random := Random(seed))
    eventually(work.check_screens)

    steps = list(STEPS.elements())
    random.shuffle(steps)
    steps += ["type", "undo", "redo"]
    taken = set()
    # A step that cannot be taken yet waits for its turn.
    while step := next((step for step in steps if work.take(step)), None):
        steps.remove(step)
        taken.add(step)
        print(step, [line[:3] for line in work.lines])
        eventually(work.check_screens)
        for format in ("txt", ("page", "alto")[len(steps) % 2]):
            work.check_download(desk, format, files[0])
    assert seed or taken == STEPS.keys()  # The first sequence has every kind of step.
