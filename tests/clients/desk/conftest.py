"""A real desk on a real daemon, and a browser."""

import io
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from copista.clients.client import Client
from tests.clients.desk.gestures import LINES, drop

PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
PITCH = 70
PATIENCE_MILLISECONDS = 60_000
"""A first run compiles the learner, perhaps on a busy machine."""
LASTING_NOTICES = """{
  const soon = setTimeout;
  setTimeout = (call, wait, ...given) => wait >= 5000 || soon(call, wait, ...given);
}"""
SLOW_NETWORK = """{
  const quick = fetch, pause = () => new Promise((go) => setTimeout(go, %d * Math.random() ** 3));
  fetch = (...given) => pause().then(() => quick(...given)).finally(pause);
}"""
"""To look for races, set DESK_DELAY to the most milliseconds that a request or reply may wait."""


class Desk:
    def __init__(self, state, hand="default", options=None, **environment):
        self.state, self.hand = state, hand
        browser = [] if "BROWSER" in environment else ["--no-browser"]
        command = ["desk", "--port=0", "--hand", hand, *browser, *(options or ["--state", state])]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "copista.clients.cli", *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | environment,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        self.port, self.query = urlsplit(self.address).port, urlsplit(self.address).query

    def stop(self):
        """All that it printed after its address."""
        self.process.terminate()
        printed = "".join(self.process.communicate(timeout=60))
        assert self.process.returncode == 0 and "Traceback" not in printed, printed
        return printed


@pytest.fixture(scope="session")
def desk_type():
    return Desk


@pytest.fixture(scope="module")
def room(daemon_type, all_traps, tmp_path_factory):
    """A daemon with the exact learner, which can be restarted under its desk."""
    state, made = tmp_path_factory.mktemp("desk") / "state", SimpleNamespace()
    made.start_daemon = lambda: setattr(made, "daemon", daemon_type(state, traps=all_traps))
    made.start_daemon()
    yield made
    made.daemon.stop()


@pytest.fixture(scope="module")
def desk(room):
    yield (made := Desk(room.daemon.state))
    made.stop()


@pytest.fixture
def client(desk):
    with Client(desk.state, desk.hand) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox whose path is in DESK_FIREFOX.

    In Firefox, Playwright cannot double-click, save a download or read a request's body, so the
    tests that do so fail there. Firefox ESR 153 needs Playwright 1.58.
    """
    firefox = os.environ.get("DESK_FIREFOX")
    if not (path := firefox or shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no `chromium` on PATH; install it to test the desk's page")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        if firefox:
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def page(browser, desk, client):
    """An empty desk's page, which may neither fail nor reach for anything but the desk."""
    for each in list(client.documents()) if desk.hand in client.status().hands else ():
        client.discard(each.place)
    faults, origin = [], f"http://127.0.0.1:{desk.port}/"
    with browser.new_context(viewport={"width": 1360, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.add_init_script(LASTING_NOTICES)
        if delay := os.environ.get("DESK_DELAY"):
            context.add_init_script(SLOW_NETWORK % int(delay))
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda r: r.url.startswith((origin, "data:")) or faults.append(r.url))
        (opened := context.new_page()).goto(desk.address)
        yield opened
    assert not faults


@pytest.fixture(scope="session")
def write_page(tmp_path_factory, draw):
    """Print some lines, and write a PAGE file that has text for the first `labels`.

    Each seed has its own shade of paper, as lines with the same pixels share their label.
    """

    def write(seed, lines, labels=(), stem=None):
        folder, paper = tmp_path_factory.mktemp("page"), 255 - seed
        size, stem = (900, PITCH * (len(lines) + 3)), stem or f"page{seed}"
        scan, rows = Image.new("L", size, paper), ""
        for number, text in enumerate(lines):
            line = Image.open(io.BytesIO(draw(text))).point(lambda grey: min(grey, paper))
            x0, y0 = 60, PITCH * (number + 1)
            x1, y1 = x0 + line.width, y0 + line.height
            scan.paste(line, (x0, y0))
            rows += f'<TextLine id="l{number}">'
            rows += f'<Coords points="{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}"/>'
            if number < len(labels):
                rows += f"<TextEquiv><Unicode>{labels[number]}</Unicode></TextEquiv>"
            rows += "</TextLine>"
        scan.save(folder / f"{stem}.png")
        (folder / f"{stem}.xml").write_text(
            f'<PcGts xmlns="{PAGE}"><Metadata><Creator>An archive</Creator></Metadata>'
            f'<Page imageFilename="" imageWidth="{size[0]}" imageHeight="{size[1]}">'
            f'<TextRegion id="r"><Coords points="0,0 899,0 899,{size[1]} 0,{size[1]}"/>'
            f"{rows}</TextRegion></Page></PcGts>"
        )
        return [folder / f"{stem}.png", folder / f"{stem}.xml"]

    return write


@pytest.fixture
def field(page):
    return page.locator("#field")


@pytest.fixture
def second_tab(page):
    def opened():
        (other := page.context.new_page()).goto(page.url)
        expect(other.locator("#lines #field")).to_be_focused()
        return other

    return opened


@pytest.fixture
def open_page(page, write_page):
    """Open a new page that the hand has read, with the cursor on its first word."""

    def opened(seed, **options):
        drop(page, files := write_page(seed, LINES, **options))
        expect(page.locator("#editor:not(.whole) #field")).to_be_focused()
        expect(page.locator(".word:empty")).to_have_count(0)
        return files

    return opened
