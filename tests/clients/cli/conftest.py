import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from copista.clients import cli
from copista.clients.demo.scribe import Scribe
from copista.clients.workflows.transcribe.workers import LazyReader, Workers

COPISTA = [sys.executable, "-m", "copista.clients.cli"]


@contextmanager
def one_thread(cores, pages):
    """Reads pages here, since a process takes seconds to load the learner."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda job: nullcontext(
            Workers(partial(pool.submit, LazyReader(job).read), lambda: 1)
        )


@pytest.fixture
def run(request, tmp_path, monkeypatch, capsys, all_traps):
    """Runs the command in a scratch folder, and checks its exit status.

    It runs in this process, unless it is given an environment or is to be `launched`.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COPISTA_STATE", str(tmp_path / "state"))
    monkeypatch.setattr("copista.clients.cli.transcribe.local_workers", one_thread)
    if request.node.get_closest_marker("exact"):  # For the daemons that commands start.
        for name, value in all_traps.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.syspath_prepend(Path(__file__).parents[2] / "exact")
        if "real_daemon" not in request.fixturenames:
            exact = import_module("exact_learner").Hand
            monkeypatch.setattr("copista.clients.workflows.transcribe.reader.Hand", exact)

    def run(*arguments, status=0, launched=False, **environment):
        arguments = list(map(str, arguments))
        if launched or environment:
            done = subprocess.run(
                [*COPISTA, *arguments],
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
            )
        else:
            monkeypatch.setattr(sys, "argv", ["copista", *arguments])
            with pytest.raises(SystemExit) as end:
                cli.main()
            done = subprocess.CompletedProcess(arguments, end.value.code, *capsys.readouterr())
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
