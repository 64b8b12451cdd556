import zipfile
from contextlib import closing

import msgpack
import pytest

from copista.clients.client import Client
from copista.daemon.journal.storage.opening import read_journal
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Block


def state(client, draw):
    client.settle()
    status = client.status().hands[client.hand]
    reading = client.read(draw("word", 30))
    return status.labels, status.classes, status.support_vectors, reading.alternatives


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {member: change(members[member])}).items():
            archive.writestr(name, data)


@pytest.fixture
def file(client, draw, tmp_path):
    client.configure(C=3.0)
    client.wrote(["0f1e"])
    client.lexicon("mine", ["ward"])
    client.teach(draw("word"), "ward")
    for word in ("hand", "word"):
        client.teach(draw(word), word, id=word, author="Ana")
    client.download(client.checkpoint().name, tmp_path / "hand.copista")
    return tmp_path / "hand.copista"


@pytest.fixture
def other(daemon, hand):
    with Client(daemon.state, f"{hand}-other") as connected:
        yield connected


def test_a_restore_puts_exactly_the_checkpoint_in_force_and_can_be_reversed(client, draw):
    client.teach(draw("word"), "word")
    client.checkpoint("early")
    early = state(client, draw)
    client.teach(draw("hand"), "hand")
    client.lexicon("late", ["hand"])
    late = state(client, draw)
    previous = client.restore("early").previous
    assert state(client, draw) == early != late
    assert not client.read(draw("hand")).confirmed
    with pytest.raises(Refused, match="no lexicon"):
        client.read(draw("hand"), lexicon="late")
    client.restore("early")
    client.restore(previous)
    assert state(client, draw) == late
    assert client.read(draw("hand"), lexicon="late").confirmed
    client.restore("previous")
    assert state(client, draw) == early


def test_a_name_in_use_is_refused_if_it_must_be_new_and_otherwise_loses_nothing(client, draw):
    client.checkpoint("mine")
    client.teach(draw("word"), "word")
    with pytest.raises(Refused, match="'mine' already"):
        client.checkpoint("mine", new=True)
    older = client.checkpoint("mine").previous
    for name, labels in [(older, 0), ("mine", 1)]:
        client.restore(name)
        assert state(client, draw)[0] == labels


def test_a_deleted_checkpoint_takes_its_model_unless_a_replay_needs_that(daemon, client, draw):
    def files():
        client.settle()
        return set(daemon.state.glob("models/named/*"))

    client.teach(draw("word"), "word")
    client.checkpoint("restored")
    client.restore("restored")
    before = files()
    client.checkpoint("idle")
    assert (client.checkpoints()[0].name, len(files() - before)) == ("idle", 1)
    for name in ("idle", "restored"):
        client.delete(checkpoint=name)
        with pytest.raises(Refused, match="no checkpoint"):
            client.restore(name)
    assert files() == before


def test_a_deleted_lexicon_comes_back_with_a_checkpoint(client, draw):
    client.lexicon("mine", ["on", "no"])
    client.checkpoint("early")
    client.delete(lexicon="mine")
    with pytest.raises(Refused, match="no lexicon"):
        client.read(draw("on"), lexicon="mine")
    client.restore("early")
    assert client.lexicons() == {"mine": 2}


def test_a_file_restores_labels_lexicons_and_model_in_another_daemon(
    client, file, start_daemon, draw, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "CHUNK_BYTES", file.stat().st_size // 3)
    with Client(start_daemon(tmp_path / "elsewhere").state) as far:
        far.restore(far.upload(file))
        assert "0f1e" in far.written()
        assert state(far, draw) == state(client, draw)
        assert far.read(draw("word", 5), lexicon="mine", closed=True).text == "ward"
        assert far.get("hand").labels[0].author == "Ana"
        far.undo("word")
        assert far.read(draw("word")).text == "ward"


def test_a_file_with_a_stale_model_restores_from_its_labels(client, other, file, draw):
    rewrite(file, "model.npz", lambda _: b"from another version")
    other.restore(other.upload(file))
    assert state(other, draw)[:2] == state(client, draw)[:2]
    assert other.read(draw("word", 5), lexicon="mine", closed=True).text == "ward"


def test_a_file_restored_where_it_was_made_adds_no_labels(client, file):
    client.restore(client.upload(file))
    assert len(client.get("hand").labels) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: data.replace(b"ward", b"wart", 1)],
)
def test_a_damaged_file_is_refused(other, file, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(Refused, match="damaged"):
        other.upload(file)
    assert other.hand not in other.status().hands


def test_a_file_of_a_newer_format_is_refused(other, file):
    rewrite(file, "checkpoint.msgpack", lambda _: msgpack.packb({"format": 2}))
    with pytest.raises(Refused, match="upgrade"):
        other.upload(file)


def test_chunks_must_come_in_order(refusal):
    assert refusal("upload", name="file", data=b"late", size=100, offset=50) == "conflict"


def test_new_settings_give_the_hand_that_would_have_had_them_from_the_start(client, other, draw):
    other.configure(C=0.01)
    for each in (client, other):
        for word in ("hand", "word"):
            each.teach(draw(word), word)
    assert state(client, draw) != state(other, draw)
    client.configure(C=0.01)
    assert state(client, draw) == state(other, draw)


def test_a_language_that_is_not_installed_is_reported_and_the_hand_goes_on(other, file, draw):
    def foreign(packed):
        return msgpack.packb(msgpack.unpackb(packed) | {"settings": {"language": "klingon"}})

    rewrite(file, "checkpoint.msgpack", foreign)
    rewrite(file, "model.npz", lambda _: b"")
    (entry,) = other.wait(other.restore(other.upload(file)).seq)
    assert entry.error.code == "unsupported"
    assert other.read(draw("word", 1)).text == "word"


def test_a_file_gives_the_pages_of_another_hand_the_lines_that_it_knew(
    client, other, print_page, tmp_path
):
    def state(hand):
        layout = hand.layout(page.document)
        return layout.name, [(line.polygon, line.label) for line in layout.blocks[0].lines]

    scan, shapes = print_page("one", "two", "ten")
    page = client.document(scan, [Block(shapes[:2])], name="mine")
    client.document(print_page("elsewhere")[0], [Block(shapes[:1])])
    client.correct(client.draw(page.document, shapes[2], before=page.given[0]).name, "ten")
    name, saved = client.checkpoint().name, state(client)
    client.discard(page.document)
    client.download(name, tmp_path / "file")
    other.document(scan, [Block(shapes[1:2])], name="theirs")
    previous = other.restore(other.upload(tmp_path / "file")).previous
    assert (state(other), len(list(other.documents()))) == (saved, 1)
    other.restore(previous)
    assert state(other) == ("theirs", [(shapes[1].polygon, None)])


def test_a_removed_pages_scan_goes_with_the_last_checkpoint_that_knew_it(
    daemon, client, print_page
):
    def is_held():
        with closing(read_journal(daemon.state)) as db:
            return bool(db.execute("SELECT 1 FROM scans WHERE data = ?", (scan,)).fetchone())

    scan, shapes = print_page(client.hand)
    page = client.document(scan, [Block(shapes)])
    client.checkpoint("one")
    client.discard(page.document)
    assert is_held()
    client.delete(checkpoint="one")
    assert not is_held()
