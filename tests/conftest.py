"""Real daemons, and clients for them."""

import io
import secrets
import subprocess
import sys
import time

import pytest
from PIL import Image, ImageDraw, ImageFont

from copista.clients.client import Client
from copista.proto.folder import Folder


class Daemon:
    """A daemon's process, which answers by the time that this is made."""

    def __init__(self, state, *endpoints, config=None):
        self.state = state
        if config is not None:
            state.mkdir(exist_ok=True)
            (state / "copista.toml").write_text(config)
        self.folder = Folder(state)
        options = [f"--subscribe={endpoint}" for endpoint in endpoints]
        self.process = subprocess.Popen([sys.executable, "-m", "copista.daemon", state, *options])
        while not (state.exists() and self.folder.is_served()):
            assert self.process.poll() is None, "the daemon ended as it started"
            time.sleep(0.01)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """One daemon for all tests that can keep to a hand of their own."""
    shared = Daemon(tmp_path_factory.mktemp("daemon") / "state")
    yield shared
    assert shared.stop() == 0


@pytest.fixture(scope="session")
def daemon_type():
    """For a module that shares a daemon of its own."""
    return Daemon


@pytest.fixture
def start_daemon():
    started = []

    def start(state, *endpoints, config=None):
        started.append(Daemon(state, *endpoints, config=config))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def hand():
    return f"hand-{secrets.token_hex(4)}"


@pytest.fixture
def client(daemon, hand):
    with Client(daemon.state, hand) as connected:
        yield connected


@pytest.fixture(scope="session")
def draw():
    """Print a word as an image file. Each variant has other pixels."""
    font = ImageFont.load_default(40)

    def printed(text, variant=0, format="PNG"):
        image = Image.new("L", (int(font.getlength(text)) + 20 + variant, 64), 255)
        ImageDraw.Draw(image).text((10, 6), text, font=font)
        image.save(file := io.BytesIO(), format)
        return file.getvalue()

    return printed
