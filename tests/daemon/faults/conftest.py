"""Daemons whose learner can be broken, or held at a chosen point."""

import time
from pathlib import Path

import psutil
import pytest


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Traps:
    def __init__(self, folder):
        self.folder = folder

    def arm(self, point):
        (self.folder / f"armed-{point}").touch()

    def await_worker(self, point):
        wait_until((self.folder / f"sprung-{point}").exists)

    def release(self, point):
        (self.folder / f"sprung-{point}").unlink()


@pytest.fixture
def traps(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "site"), prepend=":")
    monkeypatch.setenv("TRAPS", str(tmp_path))
    return Traps(tmp_path)


@pytest.fixture
def until():
    return wait_until


@pytest.fixture
def workers():
    def of(daemon):
        helpers = psutil.Process(daemon.process.pid).children()
        return [worker for helper in helpers for worker in helper.children()]

    return of


@pytest.fixture
def answers(draw):
    """All that a hand says about some unseen images, once it has applied every entry."""

    def of(client):
        client.wait()
        readings = [client.read(draw(word, 40)) for word in ("word", "hard", "on")]
        return [(r.text, r.confidence, r.alternatives, r.characters) for r in readings]

    return of
