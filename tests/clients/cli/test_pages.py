"""Pages through the real commands: teach, transcribe, correct elsewhere, and teach back."""

import asyncio
import itertools
import json
import random
import zipfile

import pytest
from distributed import LocalCluster, get_worker
from lxml import etree
from PIL import Image, ImageDraw, ImageFont

from copista.clients.workflows.transcribe import collection
from copista.clients.workflows.transcribe.workers import LazyReader
from copista.learner.scores import Scores

WORDS = ["the", "men", "are", "sent", "to", "horse", "north", "road", "and", "some", "more", "dear"]
PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
PITCH = 70
FONT = ImageFont.load_default(32)


def sentences(seed, count=5):
    chance = random.Random(seed)
    return [" ".join(chance.sample(WORDS, 5)) for _ in range(count)]


def write_page(folder, stem, lines, labels=None):
    """A scan of the lines, in print, which any hand can read; and, given `labels`, a PAGE file."""
    folder.mkdir(exist_ok=True)
    size = (600, PITCH * (len(lines) + 2))
    scan, rows = Image.new("L", size, 240), ""
    for number, text in enumerate(lines):
        x0, y0 = 60, PITCH * (number + 1)
        x1, y1 = x0 + round(FONT.getlength(text)) + 20, y0 + 56
        ImageDraw.Draw(scan).text((x0 + 10, y0 + 8), text, 30, FONT)
        rows += (
            f'<TextLine id="l{number}"><Coords points="{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}"/>'
            f"<TextEquiv><Unicode>{(labels or lines)[number]}</Unicode></TextEquiv></TextLine>"
        )
    scan.save(folder / f"{stem}.png")
    if labels:
        (folder / f"{stem}.xml").write_text(
            f'<PcGts xmlns="{PAGE}"><Page imageFilename="{stem}.png" imageWidth="{size[0]}" '
            f'imageHeight="{size[1]}"><TextRegion id="r"><Coords points="0,0 599,0 599,99 0,99"/>'
            f"{rows}</TextRegion></Page></PcGts>",
            encoding="utf-8",
        )
    return folder


def test_a_dry_run_lists_skips_and_rare_characters_and_makes_no_state(run, tmp_path):
    folder = write_page(tmp_path / "pages", "1", ["men"] * 3, ["men men men men", "", "meꝑ"])
    rows = [row.split("\t") for row in run("teach", folder, "--dry-run").stdout.splitlines()]
    assert [row[0] for row in rows] == ["skip", "rare"]
    assert rows[0][1].endswith("#l1")
    assert rows[1][2:4] == ["ꝑ", "1"]
    assert not (tmp_path / "state").exists()


def test_a_page_taught_again_replaces_its_labels_and_a_wrong_line_is_named(
    copista, client, tmp_path
):
    lines = sentences(1, 3)
    wrong = [lines[0], "dear dear dear horse horse to to", lines[2]]
    assert "#l1: " in copista("teach", write_page(tmp_path / "pages", "1", lines, wrong)).stderr
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        for path in write_page(tmp_path / "pages", "1", lines, lines).iterdir():
            export.write(path, path.name)
    copista("teach", "export.zip")
    assert sorted(label.text for label in client.labels()) == sorted(lines)
    assert client.status().hands[client.hand].pending == 0


def test_a_new_installation_transcribes_with_the_starting_hand(run, tmp_path):
    write_page(tmp_path / "scans", "1", sentences(1))
    done = run("transcribe", "scans", "--out", "text", "--format", "txt", launched=True)
    assert "the starting hand is reading" in done.stderr
    scores = Scores()
    scores.add("\n".join(sentences(1)), (tmp_path / "text/1.txt").read_text().strip())
    assert scores.cer < 0.2


def test_transcribing_resumes_and_keeps_what_a_person_edited(copista, client, draw, tmp_path):
    for stem in "12":
        scans = write_page(tmp_path / "scans", stem, sentences(int(stem)))
    out = scans / "out"
    command = ("transcribe", scans, "--out", out, "--format", "txt", "--draw", "--workers", 1)
    first = copista(*command)
    assert Image.open(out / "1.layout.jpg").size == Image.open(scans / "1.png").size
    assert client.hand not in client.status().hands

    (out / "2.txt").unlink()
    again = copista(*command)
    assert "Transcribed 1 page" in again.stderr
    assert again.stdout == first.stdout

    (out / "1.txt").write_text("my own reading")
    client.teach(draw("horse"), "horse")
    last = copista(*command)
    assert "Transcribed 1 page" in last.stderr
    assert "1.txt: kept" in last.stderr
    assert (out / "1.txt").read_text() == "my own reading"


def test_an_input_is_never_overwritten(copista, tmp_path):
    folder = write_page(tmp_path / "pages", "1", sentences(1), sentences(1))
    before = (folder / "1.xml").read_bytes()
    done = copista("transcribe", folder, "--out", folder, "--replace", status=1)
    assert "never overwritten" in done.stderr
    assert (folder / "1.xml").read_bytes() == before


def test_copistas_own_text_is_taught_only_when_changed_or_confirmed(copista, run, client, tmp_path):
    lines = [line.replace(" ", "   ") for line in sentences(3)]
    scans = write_page(tmp_path / "scans", "3", lines)
    copista("transcribe", scans, "--out", "xml")
    tree = etree.parse(tmp_path / "xml/3.xml")
    read = [line.findtext("{*}TextEquiv/{*}Unicode") for line in tree.iter("{*}TextLine")]

    (scans / "3.txt").write_text(" ".join(read))
    assert copista("teach", scans).stdout == ""
    (scans / "3.txt").unlink()

    # Another tool keeps only each line's place and text.
    etree.strip_elements(tree, "{*}Word", "{*}Metadata")
    etree.strip_attributes(tree, "custom", "conf", "comments")
    for number, line in enumerate(tree.iter("{*}TextLine")):
        line.set("id", f"l{number}")
    tree.write(tmp_path / "xml/3.xml")
    assert copista("teach", "xml", scans).stdout == ""
    client.backup(tmp_path / "state")
    assert "nothing new to teach" in run("teach", "xml", scans).stderr

    tree.find(".//{*}TextLine/{*}TextEquiv/{*}Unicode").text = read[0] + "."
    tree.write(tmp_path / "xml/3.xml")
    (row,) = copista("teach", "xml", scans).stdout.splitlines()
    assert row.endswith(f"#l0\t{read[0]}.")
    assert len(copista("teach", "xml", scans, "--confirm").stdout.splitlines()) == len(lines)


def test_an_edition_teaches_only_the_words_that_match(copista, tmp_path):
    lines = sentences(4)
    words = " ".join(lines).split()
    words[7] = "shattered"
    scans = write_page(tmp_path / "scans", "4", lines)
    (scans / "4.txt").write_text(" ".join(words))
    done = copista("teach", scans)
    assert "shattered" in done.stderr
    labels = [row.split("\t")[2] for row in done.stdout.splitlines()]
    assert len(labels) == len(lines)
    for label, line in zip(labels, lines, strict=True):
        assert all(part.strip() in line for part in label.split("\ufffd"))


def test_another_pages_edition_is_not_taught(copista, tmp_path):
    scans = write_page(tmp_path / "scans", "4", sentences(4))
    (scans / "4.txt").write_text("vuestra majestad quiso que fuese " * 5)
    assert "none was taught" in copista("teach", scans / "4.txt", status=1).stderr


def test_added_lines_can_be_corrected(copista, client, tmp_path):
    lines = sentences(5)
    done = copista("add", write_page(tmp_path / "scans", "5", lines), "--json")
    rows = [json.loads(row) for row in done.stdout.splitlines()]
    assert len(rows) == len(lines)
    assert all(row["text"] for row in rows)
    copista("correct", rows[0]["id"], lines[0])
    first = client.layout(rows[0]["document"]).blocks[0].lines[0]
    assert (first.text, first.confirmed) == (lines[0], True)


def test_evaluate_takes_pages(run, tmp_path):
    train = write_page(tmp_path / "train", "1", sentences(1, 8), sentences(1, 8))
    test = write_page(tmp_path / "test", "2", sentences(2), sentences(2))
    scores = json.loads(run("evaluate", "--train", train, "--test", test, "--json").stdout)
    assert scores["test"] == 5
    assert scores["cer"] < 0.4
    assert scores["seen"]["words"] + scores["unseen"]["words"] == 25


def test_transcribing_takes_a_known_language_and_names_an_unknown_one(copista, tmp_path):
    scans = write_page(tmp_path / "scans", "1", sentences(1, 3))
    command = ("transcribe", scans, "--out", "out", "--format", "txt", "--workers", 1)
    assert "klingon" in copista(*command, "--language", "klingon", status=1).stderr
    copista(*command, "--language", "en")
    scores = Scores()
    scores.add(" ".join(sentences(1, 3)), (tmp_path / "out" / "1.txt").read_text())
    assert scores.wer < 0.4


@pytest.fixture
def cluster(tmp_path):
    """Two workers in this process."""
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp://", **local
    ) as started:
        yield started


@pytest.fixture
def fatal(monkeypatch):
    """Which of the readings, counted from 1, end the Dask worker that began them."""
    numbers, taken, read = set(), itertools.count(1), LazyReader.read

    def read_or_die(self, *page):
        if next(taken) in numbers:
            worker = get_worker()
            closing = worker.close(executor_wait=False)
            asyncio.run_coroutine_threadsafe(closing, worker.loop.asyncio_loop).result()
        return read(self, *page)

    monkeypatch.setattr(LazyReader, "read", read_or_die)
    return numbers


def test_a_cluster_that_loses_a_worker_writes_what_one_process_does(
    copista, cluster, fatal, tmp_path
):
    for number in range(3):
        scans = write_page(tmp_path / "scans", str(number), sentences(number, 3))
    command = ("transcribe", scans, "--format", "txt", "--out")
    fatal.add(2)
    copista(*command, "many", "--scheduler", cluster.scheduler_address)
    assert len(cluster.scheduler.workers) == 1
    copista(*command, "one")
    one, many = (
        {p.name: p.read_text() for p in tmp_path.glob(f"{f}/*.txt")} for f in ("one", "many")
    )
    assert len(one) == 3
    assert one == many


def test_a_cluster_that_loses_every_worker_says_so(copista, cluster, fatal, tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "PATIENCE_SECONDS", 0)
    scans = write_page(tmp_path / "scans", "1", sentences(1, 3))
    fatal.update((1, 2))
    options = ("--out", "out", "--scheduler", cluster.scheduler_address)
    assert "every worker" in copista("transcribe", scans, *options, status=1).stderr
