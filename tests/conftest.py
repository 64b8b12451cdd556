"""Real daemons, and clients for them."""

import io
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from copista.clients.client import Client
from copista.proto.folder import Folder
from copista.proto.messages import Region

EXACT = Path(__file__).parent / "exact"
PITCH = 80


def pytest_configure(config):
    config.addinivalue_line("markers", "exact: the module's `daemon` has the learner of exact/")
    config.addinivalue_line("markers", "thorough: slow, so only `make test-thorough` runs it")


def pytest_collection_modifyitems(items):
    """While one process compiles the kernels, the other runs tests that need few of them."""
    order = ("learner/test_arrays", "clients/formats", "clients/desk", "daemon/", "clients/", "")
    tests = Path(__file__).parent.as_posix()
    starts = [f"{tests}/{start}" for start in order]
    items.sort(key=lambda item: [item.path.as_posix().startswith(s) for s in starts].index(True))


class Traps:
    """Holds the exact learner at a point: `learn`, `refit`, `checkpoint` or `restore`."""

    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join(filter(None, [str(EXACT), os.environ.get("PYTHONPATH")]))
        self.environment = {"PYTHONPATH": path, "TRAPS": str(folder)}
        """What gives a daemon that learner."""

    def arm(self, point):
        (self.folder / f"armed-{point}").touch()

    def await_worker(self, point):
        wait_until((self.folder / f"sprung-{point}").exists)

    def release(self, point):
        (self.folder / f"sprung-{point}").unlink()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Daemon:
    """A daemon's process, which answers by the time that this is made."""

    PROGRAM = ("-m", "copista.daemon")

    def __init__(self, state, *endpoints, config=None, traps=None):
        self.state = state
        if config is not None:
            state.mkdir(exist_ok=True)
            (state / "copista.toml").write_text(config)
        self.folder = Folder(state)
        options = [f"--subscribe={endpoint}" for endpoint in endpoints]
        self.process = subprocess.Popen(
            [sys.executable, *self.PROGRAM, state, *options],
            env=os.environ | (traps.environment if traps else {}),
        )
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
def real_daemon(tmp_path_factory):
    """One daemon with the real learner, for all tests that can keep to a hand of their own."""
    shared = Daemon(tmp_path_factory.mktemp("daemon") / "state")
    yield shared
    assert shared.stop() == 0


@pytest.fixture(scope="session")
def exact_daemon(tmp_path_factory, all_traps):
    """The same with the learner of `exact/`."""
    shared = Daemon(tmp_path_factory.mktemp("daemon") / "state", traps=all_traps)
    yield shared
    assert shared.stop() == 0


@pytest.fixture(scope="module")
def daemon(request):
    is_exact = request.node.get_closest_marker("exact")
    return request.getfixturevalue("exact_daemon" if is_exact else "real_daemon")


@pytest.fixture(scope="session")
def all_traps(tmp_path_factory):
    return Traps(tmp_path_factory.mktemp("traps"))


@pytest.fixture
def traps(all_traps):
    yield all_traps
    for left in list(all_traps.folder.iterdir()):
        left.unlink()


@pytest.fixture(scope="session")
def free_ports():
    def first_of(count):
        """The first of `count` free ports in a row."""
        while True:
            with suppress(OSError), ExitStack() as probes:
                first = probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[
                    1
                ]
                for port in range(first + 1, first + count):
                    probes.enter_context(socket.create_server(("127.0.0.1", port)))
                return first

    return first_of


@pytest.fixture
def until():
    return wait_until


@pytest.fixture(scope="session")
def daemon_type():
    """For a module that stops and starts a daemon of its own."""
    return Daemon


@pytest.fixture(scope="module")
def own_daemon(all_traps, tmp_path_factory):
    """Starts a daemon with the exact learner, for one module to share."""
    started = []

    def start(state=None, config=None):
        state = state or tmp_path_factory.mktemp("own") / "state"
        started.append(Daemon(state, config=config, traps=all_traps))
        return started[-1]

    yield start
    assert [each.stop() for each in started] == [0] * len(started)


@pytest.fixture
def start_daemon(all_traps):
    """Starts daemons with the exact learner."""
    started = []

    def start(state, *endpoints, config=None):
        started.append(Daemon(state, *endpoints, config=config, traps=all_traps))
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


@pytest.fixture(scope="session")
def print_page(draw):
    """Print lines of text as a page. Returns its image file, and the lines as `l0` onwards."""

    def printed(*texts):
        page, lines = Image.new("L", (400, PITCH * len(texts)), 255), []
        for row, text in enumerate(texts):
            page.paste(Image.open(io.BytesIO(draw(text))), (0, top := PITCH * row))
            corners = [(0, top), (399, top), (399, top + 64), (0, top + 64)]
            lines.append(Region(corners, key=f"l{row}"))
        page.save(file := io.BytesIO(), "PNG")
        return file.getvalue(), lines

    return printed
