"""What a person does at the desk, and what the daemon then holds."""

from contextlib import contextmanager

from playwright.sync_api import expect

from copista.clients.workflows.stored import lines_of

LINES = ["dear men are sent", "some more horse", "the north road"]


def drop(page, files):
    expect(page.locator("#saving")).not_to_be_empty()  # The page has started.
    with page.expect_response(lambda r: "/drop" in r.url and r.request.method == "POST"):
        page.set_input_files("#files", files)
    expect(page.locator("#title")).to_contain_text(files[0].stem)
    expect(page.locator("#notices .task")).to_have_count(0)


def saved(page):
    page.wait_for_function(
        """() => !document.querySelector("[aria-busy=true]")
        && !Object.keys(localStorage).some((key) => key.includes("/outbox/"))"""
    )


def stored(client):
    """The lines of the newest document."""
    return list(lines_of(client.layout(list(client.documents())[-1].document)))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click_word(page, line, word):
    """Both count from 0."""
    page.locator("#lines li").nth(line).locator(".word:not(:empty), #editor").nth(word).click()


def retype_line(page, text):
    press(page, "F2", "Control+a")
    page.keyboard.type(text)
    press(page, "Enter")


@contextmanager
def held(page, path):
    """Keep the page's requests to `path` from the desk until the block ends."""
    waiting, is_held = [], True

    def hold(route):
        return waiting.append(route) if is_held else route.fallback()

    page.route(f"**/api/{path}*", hold)
    yield waiting
    is_held = False
    for route in waiting:
        route.fallback()


def drag(page, *corners):
    """On the scan, from one of its points to another."""
    box = page.locator("#scan").bounding_box()
    for (x, y), button in zip(corners, (page.mouse.down, page.mouse.up), strict=True):
        page.mouse.move(box["x"] + x * box["width"] / 900, box["y"] + y * box["width"] / 900)
        button()


def download(page, format):
    with page.expect_download() as event:
        page.click(f"[data-format={format}]")
    return event.value


def confirmed(client, number=0):
    """The words of a line that have a label."""
    return [word.text for word in stored(client)[number].words if word.confirmed]


def give(page, text):
    page.keyboard.type(text)
    press(page, "Enter")
    saved(page)


def labels(client):
    return [line.label for line in stored(client)]


def answer(page, button, text=None):
    """Click a button that asks a question, and agree."""
    page.once("dialog", lambda dialog: dialog.accept(text))
    page.click(button)
