"""A real desk on a real daemon, and Chromium."""

import io
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from copista.clients.client import Client
from copista.clients.demo.scribe import PAPER, Scribe

PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
PITCH = 70
PATIENCE_MILLISECONDS = 180_000
"""A first run compiles the learner, perhaps on a busy machine."""


class Desk:
    def __init__(self, state):
        command = ["desk", "--port=0", "--no-browser", "--state", state]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "copista.clients.cli", *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        self.port, self.query = urlsplit(self.address).port, urlsplit(self.address).query

    def stop(self):
        """All that it printed after its address."""
        self.process.terminate()
        printed = "".join(self.process.communicate(timeout=60))
        assert self.process.returncode == 0, printed
        return printed


class Room:
    """A daemon that can be restarted under its desk."""

    def __init__(self, daemon_type, state):
        self.start_daemon = lambda: setattr(self, "daemon", daemon_type(state))
        self.start_daemon()
        self.desk = Desk(state)


@pytest.fixture(scope="session")
def desk_type():
    return Desk


@pytest.fixture(scope="module")
def room(daemon_type, tmp_path_factory):
    made = Room(daemon_type, tmp_path_factory.mktemp("desk") / "state")
    yield made
    printed = made.desk.stop()
    made.daemon.stop()
    assert "Traceback" not in printed, printed


@pytest.fixture
def client(room):
    with Client(room.daemon.state) as connected:
        yield connected


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no `chromium` on PATH; install it to test the desk's page")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, room):
    """The desk's page, which may neither fail nor reach for anything but the desk."""
    faults, origin = [], f"http://127.0.0.1:{room.desk.port}/"
    with browser.new_context(viewport={"width": 1360, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("request", lambda r: r.url.startswith((origin, "data:")) or faults.append(r.url))
        opened.on("dialog", lambda dialog: dialog.accept())
        opened.goto(room.desk.address)
        yield opened
    assert not faults


@pytest.fixture(scope="session")
def write_page(tmp_path_factory):
    """Write a scan of some lines and its PAGE file, which has text for the first `labels`."""

    def write(seed, lines, labels=(), stem=None):
        folder, scribe = tmp_path_factory.mktemp("page"), Scribe(seed)
        size, stem = (900, PITCH * (len(lines) + 3)), stem or f"page{seed}"
        scan, rows = Image.new("L", size, PAPER), ""
        for number, text in enumerate(lines):
            line = Image.open(io.BytesIO(scribe.write(text)))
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
