"""Damage to the journal is named, and never served."""

import random
import sqlite3
from contextlib import closing, suppress
from functools import partial

import pytest

from copista.clients.client import Client
from copista.daemon.handlers import labels
from copista.daemon.journal import writes
from copista.daemon.journal.hands.hands import Policy
from copista.daemon.journal.storage import images, opening, schema
from copista.daemon.journal.storage.opening import find_damage, open_journal
from copista.proto.errors import Refused, Unavailable
from copista.proto.messages import Block, Labels, Teach

WORDS = ["harbour", "salt", "wine"]
FLIPS = 300


def spoil(state, table, column, where, *values):
    """Flip a bit in the middle of a stored value."""
    with closing(sqlite3.connect(state / schema.FILE, timeout=60)) as db, db:
        query = f"SELECT rowid, {column} FROM {table} WHERE {where}"
        ((row, value),) = db.execute(query, values).fetchall()
        data = bytearray(value.encode() if isinstance(value, str) else value)
        data[len(data) // 2] ^= 4
        spoilt = data.decode() if isinstance(value, str) else bytes(data)
        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (spoilt, row))


@pytest.fixture(scope="module")
def daemon(own_daemon):
    return own_daemon()


def test_no_flipped_bit_changes_a_label_or_an_entry_in_silence(tmp_path, draw):
    def served(folder):
        with closing(open_journal(folder)) as db:
            steps = db.execute("SELECT seq, steps FROM entries WHERE hand = 'default'").fetchall()
            return steps, labels.page(db, Labels(images=True, v=1, id="l"))

    with closing(open_journal(tmp_path)) as db:
        for word in WORDS:
            teach = Teach(draw(word), word, author="ana", v=1, id=word)
            act = partial(writes.label, teach, images.identify(teach.image), None)
            writes.record(db, teach, Policy(True, 1, {}, 1), act)
    sound, content = served(tmp_path), (tmp_path / schema.FILE).read_bytes()
    with closing(open_journal(tmp_path)) as db:
        first = db.execute("SELECT max(rootpage) FROM sqlite_master WHERE name = 'journal'")
        start = (first.fetchone()[0] - 1) * db.execute("PRAGMA page_size").fetchone()[0]
    chance, noticed = random.Random(0), 0
    used = [place for place in range(start, len(content)) if content[place]]
    for number, place in enumerate(chance.sample(used, FLIPS)):
        (folder := tmp_path / str(number)).mkdir()
        flipped = bytearray(content)
        flipped[place] ^= 1 << chance.randrange(8)
        (folder / schema.FILE).write_bytes(flipped)
        with suppress(Refused, Unavailable):
            assert served(folder) == sound, place
            continue
        noticed += 1
        assert any(find_damage(folder, mendable=True)), place
    assert noticed > FLIPS // 10


def test_a_large_journal_opens_without_its_pages_being_checked(tmp_path, monkeypatch):
    with closing(open_journal(tmp_path)) as db:
        db.execute("INSERT INTO removals VALUES ('h', 'line', 'page', NULL, NULL, 0, x'00', NULL)")
    spoil(tmp_path, "removals", "cutouts", "1")
    with pytest.raises(Unavailable, match="removed line"):
        open_journal(tmp_path)
    monkeypatch.setattr(opening, "QUICK_BYTES", 0)
    open_journal(tmp_path).close()
    assert any(find_damage(tmp_path, mendable=True))


def test_a_changed_letter_is_named_and_mended_by_giving_the_text_again(daemon, client, draw, hand):
    client.wait(client.teach(draw("harbour"), "harbour", id="word").seq)
    spoil(daemon.state, "labels", "text", "hand = ?", hand)
    assert f"the label 'word' of hand '{hand}'" in find_damage(daemon.state, mendable=True)
    for fetch in (lambda: list(client.labels()), lambda: client.get("word")):
        with pytest.raises(Refused, match="'word' is damaged"):
            fetch()
    assert not client.read(draw("harbour")).confirmed
    client.teach(draw("harbour"), "harbour")
    assert [label.text for label in client.labels()] == ["harbour"]


def test_a_damaged_image_blocks_no_other_and_is_mended_by_teaching_it_again(
    daemon, client, draw, hand, tmp_path
):
    for word in WORDS:
        client.teach(draw(word, 1), word, id=word)
    spoil(daemon.state, "images", "data", "data = ?", draw("salt", 1))
    named = f"the image of the label 'salt' of hand '{hand}'"
    assert named in find_damage(daemon.state, mendable=True)
    listed = client.labels(images=True, damaged=True)
    assert [label.id for label in listed if label.damage or not label.image] == ["salt"]

    client.download(client.checkpoint().name, tmp_path / "file")
    with Client(daemon.state, f"{hand}-far") as far:
        far.restore(far.upload(tmp_path / "file"))
        assert [label.text for label in far.labels()] == WORDS
    client.wait(client.configure(C=2.0).seq)
    assert [label.id for label in client.labels() if label.set_aside] == ["salt"]
    client.wait(client.teach(draw("salt", 1), "salt").seq)
    assert not any(label.set_aside for label in client.labels(images=True))
    assert named not in find_damage(daemon.state, mendable=True)


def test_a_damaged_scan_is_mended_by_adding_it_again(daemon, client, print_page, tmp_path):
    scan, lines = print_page("salt")
    document = client.document(scan, [Block(lines)]).document
    spoil(daemon.state, "scans", "data", "data = ?", scan)
    with pytest.raises(Refused, match="add the page again"):
        client.scan(document, tmp_path / "scan")
    client.document(scan)
    client.scan(document, tmp_path / "scan")
    assert (tmp_path / "scan").read_bytes() == scan


def test_a_removed_hands_text_is_in_no_file_and_no_backup(daemon, client, draw, tmp_path):
    secret = "Quintanilla"
    client.teach(draw("on", 5), secret, author=secret)
    client.lexicon("names", [secret])
    client.read(draw("on", 5), after=client.checkpoint().seq)
    client.remove(labels=1)
    client.backup(tmp_path / "backup")
    files = [path for root in (daemon.state, tmp_path) for path in root.rglob("*")]
    assert not [f for f in files if f.is_file() and secret.encode() in f.read_bytes()]
