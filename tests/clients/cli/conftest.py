import itertools
import os
import subprocess
import sys

import pytest

from copista.clients.demo.scribe import Scribe

COPISTA = [sys.executable, "-m", "copista.clients.cli"]


@pytest.fixture
def run(tmp_path):
    """Runs the command in a scratch folder, and checks its exit status."""

    def run(*arguments, status=0, **environment):
        environment = os.environ | {"COPISTA_STATE": str(tmp_path / "state")} | environment
        done = subprocess.run(
            [*COPISTA, *map(str, arguments)],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def copista(run, daemon, hand):
    """Runs the command on a fresh hand of the shared daemon."""
    return lambda command, *arguments, **options: run(
        command, "--state", daemon.state, "--hand", hand, *arguments, **options
    )


@pytest.fixture
def spawn():
    """Starts a command that runs until it is stopped."""
    processes = []

    def spawn(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        processes.append(subprocess.Popen([*COPISTA, *map(str, arguments)], **pipes))
        return processes[-1]

    yield spawn
    for process in processes:
        process.terminate()
        process.communicate()


@pytest.fixture
def written(request, draw, tmp_path):
    """Makes a folder of words, `0.png` onwards, with a label sheet. No two images are the same."""
    scribe, variants = Scribe(), itertools.count()

    def write(word):
        is_exact = request.node.get_closest_marker("exact")
        return draw(word, next(variants)) if is_exact else scribe.write(word)

    def written(name, words):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        for number, word in enumerate(words):
            (folder / f"{number}.png").write_bytes(write(word))
        rows = "".join(f"{number}.png\t{word}\n" for number, word in enumerate(words))
        (folder / "labels.tsv").write_text("image\ttext\n" + rows, encoding="utf-8")
        return folder

    return written
