"""What earlier releases wrote opens whole. The `write.py` of each format made its files."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from copista.clients.client import Client
from copista.daemon.journal.reading import sketches
from copista.daemon.journal.storage import checksums, schema
from copista.daemon.journal.storage.file_texts import with_marks
from copista.daemon.journal.storage.opening import find_damage, open_journal
from copista.daemon.worker import assistance
from copista.daemon.worker.sketching import sketch_stored
from copista.learner.text import GAP
from copista.proto.messages import Block, Region, Search, Teach

FILES = Path(__file__).parent / "format-1"
HELD = json.loads((FILES / "held.json").read_text(encoding="utf-8"))


def unpack(name, folder, source=FILES):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(gzip.decompress((source / f"{name}.gz").read_bytes()))
    return folder / name


def only(records, *fields):
    return [[each[name] for name in fields] for each in msgspec.to_builtins(list(records))]


def labels(records):
    return only(records, "id", "text", "unit", "author", "time", "partial")


def dump(folder):
    with closing(sqlite3.connect(folder / schema.FILE)) as db:
        return schema.format_of(db), list(db.iterdump())


@pytest.fixture(scope="module", params=["format-1", "format-2"])
def upgraded(request, own_daemon, tmp_path_factory):
    state = tmp_path_factory.mktemp(request.param) / "state"
    unpack(schema.FILE, state, source := FILES.with_name(request.param))
    if source == FILES:
        shutil.copy(FILES / "written.txt", state)
    return own_daemon(state).state


@pytest.fixture
def clerk(upgraded):
    with Client(upgraded, "clerk") as client:
        client.settle()
        yield client


@pytest.mark.parametrize("name", ["clerk", "twin"])
def test_every_label_page_and_setting_comes_through(upgraded, name, tmp_path):
    with Client(upgraded, name) as client:
        client.settle()
        assert labels(client.labels(images=True)) == labels(HELD["labels"])
        assert [label.id for label in client.labels() if label.set_aside] == ["blank"]
        assert client.settings().items() >= (HELD["settings"] | {"language": "auto"}).items()
        assert client.texts() == HELD["texts"]
        assert client.read(FILES / "salt.png", lexicon="mine").text == "salt"
        assert client.status().hands[name].classes > 0
        layout = client.layout(HELD["layout"]["document"])
        client.scan(layout.document, tmp_path / "scan")
        assert list(client.written()) == ["0123456789abcdef"]
    assert not (upgraded / "written.txt").exists()
    assert (layout.source, layout.xml) == ("1r.png", b"<a/>")
    then, now = HELD["layout"]["blocks"][0]["lines"], layout.blocks[0].lines
    assert only(now, "id", "key", "confirmed") == only(then, "id", "key", "confirmed")
    assert not list(find_damage(upgraded, mendable=True))


def test_the_traces_of_journal_2_are_indexed_and_searched_as_they_are(tmp_path):
    unpack(schema.FILE, tmp_path, FILES.with_name("format-2"))
    with closing(open_journal(tmp_path)) as db:
        keys = sketches.claim(db, "clerk", [HELD["layout"]["document"]])
        sketches.store(db, sketch_stored(tmp_path, keys))
        assert all(sketch for *_, sketch in sketches.pages(db, "clerk"))
    asked = Search("road", unconfirmed=True, v=1, id="s", hand="clerk")
    last = HELD["layout"]["blocks"][0]["lines"][-1]["id"]
    assert last in [find.id for find in assistance.answer(tmp_path, None, asked).finds]


def test_a_page_is_surveyed_and_measured_in_the_background(clerk, until):
    until(lambda: all(page.scribe and page.uncovered is not None for page in clerk.documents()))
    (page,) = clerk.documents()
    assert page.language == ("fr" if page.lines % 2 else "en")
    assert 0 <= page.uncovered < 0.5


def test_ids_histories_and_checkpoints_still_work(clerk):
    salt = (FILES / "salt.png").read_bytes()
    assert clerk.teach(salt, "salt", author="ana", id="salt", source="salt.png").seq == 5
    assert only(clerk.get("salt").labels, "text", "author") == [["sal", "Inés"], ["salt", "ana"]]
    clerk.restore("early")
    assert [label.text for label in clerk.labels()][-3:] == ["men art", "to horse", "dear sir"]
    clerk.restore("late")
    assert labels(clerk.labels()) == labels(HELD["labels"])


def test_older_corrections_and_drawn_lines_outlast_their_file(clerk, tmp_path):
    clerk.scan(HELD["layout"]["document"], tmp_path / "scan")
    lines = HELD["layout"]["blocks"][0]["lines"]
    blocks = [Block([Region(line["polygon"], key=line["key"]) for line in lines[:2]], key="r")]
    layout = clerk.document(tmp_path / "scan", blocks, xml=b"<a/>", replace=True, merge=True)
    again = Teach(text="men art", target=layout.given[0], merge=True, **clerk.head())
    assert [each.kept[0].text for each in clerk.teach_many([again])] == ["men are"]
    assert only(layout.blocks[0].lines, "id") == only(lines, "id")


def test_a_checkpoint_file_restores(client, tmp_path):
    client.restore(client.upload(unpack("clerk.copista", tmp_path)))
    client.settle()
    assert labels(client.labels(images=True)) == labels(HELD["labels"])
    assert (client.settings()["C"], client.texts()) == (3.0, HELD["texts"])
    client.undo("salt")
    assert client.read(FILES / "salt.png", lexicon="mine").text == "sal"


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("checksums.fill = lambda db: os.kill(os.getpid(), 9)", ""),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))", "check the disk"),
    ],
    ids=["killed", "full"],
)
def test_a_migration_that_fails_changes_nothing_and_can_be_run_again(tmp_path, fault, complaint):
    unpack(schema.FILE, tmp_path)
    before = dump(tmp_path)
    code = (
        "import os, pathlib, resource;"
        "from copista.daemon.journal.storage import checksums, opening;"
        f"{fault}; opening.open_journal(pathlib.Path())"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.returncode and complaint in done.stderr.decode()
    assert dump(tmp_path) == before
    with closing(open_journal(tmp_path)) as db:
        assert (schema.format_of(db), schema.shape(db)) == (schema.FORMAT, schema.expected())


def test_labels_get_the_marks_that_only_their_pages_xml_had(tmp_path, start_daemon):
    lines = HELD["layout"]["blocks"][0]["lines"]
    rows = "".join(
        f'<TextLine id="{line["key"]}"><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>'
        for line, text in zip(lines, ["m[a]en art", "to ⟨the⟩ horse"], strict=False)
    )
    xml = f"<PcGts><Page><TextRegion>{rows}</TextRegion></Page></PcGts>"
    path = unpack(schema.FILE, tmp_path / "state", FILES.with_name("format-2"))
    with closing(sqlite3.connect(path)) as db, db:
        checksums.provide(db)
        checksums.update(db, "documents", 1, xml=zlib.compress(xml.encode()))
    with Client(start_daemon(path.parent).state, "clerk") as clerk:
        for name, first in [("late", "m[a]en are"), ("early", "m[a]en art")]:
            clerk.restore(name)
            now = clerk.layout(HELD["layout"]["document"]).blocks[0].lines
            assert [line.label for line in now[:2]] == [first, "to ⟨the⟩ horse"]
    assert not list(find_damage(path.parent, mendable=True))


@pytest.mark.parametrize(
    ("label", "text", "marked"),
    [
        ("le _ más", "le ⟦acaesae⟧ mas", "le ⟦acaesae⟧ más"),
        ("a _ e", "a ⟦b c⟧ [...] d", "a ⟦b c⟧ [...] e"),
        ("confi_ al", "confi⟦de⟧ el", "confi⟦de⟧ al"),
        ("wth horses", "w[i]th ⟨the⟩ horse", "w[i]th ⟨the⟩ horses"),
        ("Mr Smyth came", "Mr [Smith] came", "Mr Smyth came"),
    ],
)
def test_a_corrected_label_gets_the_marks_of_its_other_words(label, text, marked):
    assert with_marks(label.replace("_", GAP), text) == marked
