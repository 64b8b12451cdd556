"""`copista pages`, and whole volumes."""

import csv
import json
import zipfile

import pytest

from copista.clients.client import Client
from copista.clients.formats.marks import GAP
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
    pages("remove", "1")
    assert [page.source for page in client.documents()] == ["b/1.tif"]


@pytest.mark.parametrize("format", ["zip", "alto"])
def test_an_export_teaches_just_the_confirmed_text(volume, pages, run, daemon, client, format):
    pages("export", "--out=out", "--format", format)
    run("teach", "out", "--state", daemon.state, "--hand", other := f"{client.hand}-2")
    with Client(daemon.state, other) as taught:
        assert [label.text for label in taught.labels()] == ["=sand wood", f"wiñe {GAP}"]
        assert next(taught.documents()).document == next(client.documents()).document


def test_transcribe_binds_what_it_can_read(run, real_daemon, hand, print_page, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/1.png").write_bytes(print_page("sand wood", "wine sand")[0])
    (tmp_path / "scans/2.png").write_text("nonsense")
    options = ["--out=out", "--format=zip", "--workers=1", "--state", real_daemon.state]
    done = run("transcribe", "scans", *options, "--hand", hand, status=1)
    assert "2.png" in done.stderr and "out/scans.zip" in done.stdout
    archive = zipfile.ZipFile(tmp_path / "out/scans.zip")
    assert archive.namelist() == ["1.png", "page/1.xml", "mets.xml"]
    assert b"<Word " in archive.read("page/1.xml")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"scans.zip", ".copista-outputs"}
