"""`copista pages`, and whole volumes."""

import csv
import json
import os
import pty
import subprocess
import sys
import zipfile

import pytest

from copista.clients.client import Client
from copista.learner.text import GAP
from copista.proto.messages import Block

pytestmark = pytest.mark.exact


@pytest.fixture
def pages(run, daemon, hand):
    return lambda *arguments, **options: run(
        "pages", *arguments, "--state", daemon.state, "--hand", hand, **options
    )


@pytest.fixture
def volume(client, print_page):
    """Two pages of one name. The first has a confirmed line and a partly confirmed one."""
    lines = []
    for folder, texts in (("a", ["sand wood", "wine sand"]), ("b", ["wood"])):
        image, regions = print_page(*texts)
        lines += client.document(image, [Block(regions)], source=f"{folder}/1.tif").blocks[0].lines
    client.correct(lines[0].id, "=sand wood", author="Inés")
    client.correct(client.read_region(lines[1].id).words[0].id, "wiñe")


def test_pages_are_listed_chosen_and_removed_by_name(volume, pages, client, tmp_path):
    listed = map(json.loads, pages("list", "--json").stdout.splitlines())
    assert [(page["name"], page["lines"]) for page in listed] == [("1", 2), ("1_2", 1)]
    pages("export", "a/*", "--out=out", "--format=csv")
    with (tmp_path / f"out/{client.hand}.csv").open(encoding="utf-8-sig") as file:
        whole, partial = csv.DictReader(file)
    assert (whole["text"], whole["author"]) == ("'=sand wood", "Inés")
    assert partial["confirmed"] == "partly"
    assert "no page matches '2'" in pages("remove", "1", "2", status=1).stderr
    assert "add --yes" in pages("remove", "1", status=2).stderr
    checkpoint = pages("remove", "1", "--yes").stderr.split("'")[-2]
    assert [page.source for page in client.documents()] == ["b/1.tif"]
    client.restore(checkpoint)
    assert [page.source for page in client.documents()] == ["a/1.tif", "b/1.tif"]


@pytest.mark.parametrize("format", ["zip", "alto", "page"])
def test_an_export_teaches_just_the_confirmed_text(volume, pages, run, daemon, client, format):
    client.retitle(next(client.documents()).place, "last by its name")
    pages("export", "--out=out", "--format", format)
    run("teach", "out", "--state", daemon.state, "--hand", other := f"{client.hand}-2")
    with Client(daemon.state, other) as taught:
        assert [label.text for label in taught.labels()] == ["=sand wood", f"wiñe {GAP}"]
        assert [p.document for p in taught.documents()] == [p.document for p in client.documents()]


def test_a_terminal_gets_the_list_under_headings(volume, daemon, hand):
    screen, terminal = pty.openpty()
    options = ["--state", daemon.state, "--hand", hand]
    command = [sys.executable, "-m", "copista.clients.cli", "pages", "list", *options]
    subprocess.run(command, stdout=terminal, check=True, env=os.environ | {"TERM": "dumb"})
    os.close(terminal)
    with os.fdopen(screen) as shown:
        headings, first = shown.readline(), shown.readline()
    assert headings.split()[:3] == ["page", "lines", "file"]
    assert headings.index("file") == first.index("a/1.tif")


def test_leaves_with_the_same_pixels_keep_their_places_and_names(
    copista, pages, run, daemon, client, print_page, tmp_path
):
    def listed(hand):
        with Client(daemon.state, hand) as other:
            return [page.name for page in other.documents()]

    names = ["f. 1 r.", "f. 1 v.", "f. 2 r."]
    (tmp_path / "scans").mkdir()
    for name, text in zip(names, (" ", "sand", " "), strict=True):
        (tmp_path / f"scans/{name}.png").write_bytes(print_page(text)[0])
    for path in ("scans", tmp_path / "scans"):
        assert "f. 2 r..png: no readable writing" in copista("add", path).stderr
    assert pages("list").stdout.splitlines()[2].split("\t")[3:5] == ["-", "no readable writing"]
    pages("export", "--out=out", "--format=zip")
    for hand in (client.hand, f"{client.hand}-2"):
        run("teach", "out", "--state", daemon.state, "--hand", hand)
        assert listed(hand) == names
    pages("remove", names[0], "--yes")
    assert listed(client.hand) == names[1:]


def test_transcribe_binds_what_it_can_read(run, real_daemon, hand, print_page, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/1.png").write_bytes(print_page("sand wood", "wine sand")[0])
    (tmp_path / "scans/2.png").write_text("nonsense")
    (tmp_path / "scans/3.png").write_bytes(print_page(" ")[0])
    options = ["--out=out", "--format=zip", "--workers=1", "--state", real_daemon.state]
    done = run("transcribe", "scans", *options, "--hand", hand, status=1)
    assert "2.png" in done.stderr and "out/scans.zip" in done.stdout
    archive = zipfile.ZipFile(tmp_path / "out/scans.zip")
    assert "Look at scans/3.png: no readable writing." in done.stderr
    assert archive.namelist() == ["1.png", "page/1.xml", "3.png", "page/3.xml", "mets.xml"]
    assert b"<Word " in archive.read("page/1.xml")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"scans.zip", ".copista-outputs"}
