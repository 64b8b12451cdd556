"""Documents and their regions."""

import io
from contextlib import closing

import pytest
from PIL import Image, ImageDraw, ImageFont

from copista.clients.client import Client
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.opening import read_journal
from copista.learner.text import GAP
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Block, Region

TEXTS = ["noon on", "moon no", "mono on"]


def printed(format="PNG"):
    page = Image.new("L", (420, 300), 255)
    for row, text in enumerate(TEXTS):
        for x, word in zip((30, 190), text.split(), strict=True):
            ImageDraw.Draw(page).text((x, 30 + 80 * row), word, font=ImageFont.load_default(40))
    page.save(file := io.BytesIO(), format)
    return file.getvalue()


def box(row, x0=20, x1=280, **more):
    return Region([(x0, 25 + 80 * row), (x1, 90 + 80 * row)], **more)


def store(client, *lines, **options):
    return client.document(printed(), [Block(list(lines))], **options).blocks[0].lines


def in_force(client):
    texts = [label.text for label in client.labels()]
    assert client.status().hands[client.hand].labels == len(texts)
    return texts


def test_regions_are_taught_read_and_fetched_by_their_ids(client):
    off_page = Region([(900, 900), (950, 950)])
    one, two, off = store(client, box(0, key="l1"), box(1), off_page, source="p", xml=b"<a/>")
    assert (one.key, one.legible, off.legible) == ("l1", True, False)
    with pytest.raises(Refused, match="holds nothing"):
        client.teach_region(off.id, "on")
    seq = client.correct(one.id, TEXTS[0]).seq
    assert client.read_region(one.id, after=seq).confirmed
    result = client.read_region(two.id)
    assert result.words
    for x0, y0, x1, y1 in (each.page_box for each in (*result.words, *result.characters)):
        assert 20 <= x0 <= x1 <= 282
        assert 105 <= y0 < y1 <= 172
    (summary,) = client.documents()
    layout = client.layout(summary.document)
    assert (summary.lines, layout.source, layout.xml) == (3, "p", b"<a/>")
    assert [line.text for line in layout.blocks[0].lines] == [TEXTS[0], result.text, ""]
    assert layout.blocks[0].lines[1].words == result.words
    assert client.document(printed(format="BMP")).blocks == layout.blocks


def test_teaching_a_page_again_leaves_no_stale_label(client):
    lines = store(client, box(0), box(1), box(2))
    for line, text in zip(lines, TEXTS, strict=True):
        client.teach_region(line.id, text)
    changed = (box(0), box(1, x1=170), box(1, x0=170))
    same, left, right = store(client, *changed)
    assert (same.id, same.text, in_force(client)) == (lines[0].id, TEXTS[0], TEXTS)
    halves = [client.teach_region(left.id, "moon"), client.teach_region(right.id, "no")]
    assert in_force(client) == [TEXTS[0], TEXTS[2], "moon", "no"]
    store(client, *changed, replace=True)
    client.undo(halves[0].id)
    assert in_force(client) == [TEXTS[0], "no"]
    client.undo(halves[1].id)
    assert in_force(client) == TEXTS[:2]


def test_a_lines_label_hides_its_words_and_is_edited_by_them(client):
    parts = [box(0, x1=170, parts=[box(0, x1=54)]), box(0, x0=170)]
    (line,) = store(client, box(0, parts=parts))
    first, second = line.parts
    client.teach_region(first.parts[0].id, "n")
    client.teach_region(first.id, "noon")
    assert in_force(client) == ["noon"]
    whole = client.teach_region(line.id, "noon an")
    word = client.correct(second.id, "on")
    assert in_force(client) == ["noon on"]
    assert client.get(first.id).text == "noon"
    with pytest.raises(Refused, match="has a label"):
        client.teach_region(first.parts[0].id, "m")
    client.undo(whole.id)
    assert in_force(client) == ["noon", f"{GAP} on"]
    client.undo(word.id)
    assert in_force(client) == ["noon"]


def test_lines_are_drawn_and_discarded(client):
    (last,) = store(client, box(1))
    (summary,) = client.documents()
    drawn = client.draw(summary.document, box(0), before=last.id).name
    client.teach_region(drawn, TEXTS[0])
    client.teach_region(last.id, TEXTS[1])
    assert [line.text for line in client.layout(summary.document).blocks[0].lines] == TEXTS[:2]
    client.discard(drawn)
    client.discard(summary.document)
    assert (list(client.documents()), in_force(client)) == ([], [TEXTS[1]])
    assert client.get(next(client.labels()).id).image


def test_a_large_scan_travels_in_chunks_and_its_layout_is_found(client, tmp_path):
    page = Image.new("L", (2200, 2000), 255)
    for row in range(8):
        text = " ".join(TEXTS[(row + n) % 3][row % 4 :] for n in range(6))
        ImageDraw.Draw(page).text((200, 200 + 130 * row), text, font=ImageFont.load_default(60))
    page.save(file := io.BytesIO(), "BMP")
    scan = file.getvalue()
    assert len(scan) > limits.CHUNK_BYTES
    layout = client.document(scan)
    client.scan(layout.document, tmp_path / "scan")
    assert (tmp_path / "scan").read_bytes() == scan
    heights = [line.baseline[0][1] for block in layout.blocks for line in block.lines]
    assert heights == pytest.approx([258 + 130 * row for row in range(8)], abs=20)
    with pytest.raises(Refused, match="not an image"):
        client.document(b"text")


def test_documents_outlast_a_copy_a_renaming_and_a_backup(client, start_daemon, tmp_path):
    line, *unlabelled = store(client, box(0), box(1, x1=271), box(2, x1=271))
    client.teach_region(line.id, TEXTS[0])
    image = client.get(unlabelled[0].id).image
    client.copy(copy := f"{client.hand}-copy")
    client.remove(labels=1)
    client.hand = copy
    client.rename(f"{copy}-renamed")
    client.backup(tmp_path / "state")
    with Client(start_daemon(tmp_path / "state").state, client.hand) as later:
        (summary,) = later.documents()
        later.scan(summary.document, tmp_path / "scan")
        assert (tmp_path / "scan").read_bytes() == printed()
        assert later.read_region(line.id).text == TEXTS[0]
        # Only a labelled line's image is stored. The others are cut again, to the same pixels.
        with closing(read_journal(tmp_path / "state")) as db:
            assert not images.is_stored(db, images.identify(image))
        assert later.get(unlabelled[0].id).image == image
        assert later.wait(later.correct(unlabelled[1].id, TEXTS[2]).seq) == []


def test_labels_from_a_checkpoint_file_are_replaced_by_teaching_their_page(client, tmp_path):
    client.teach_region(store(client, box(0))[0].id, "noon an")
    client.teach_region(store(client, box(0, x1=290))[0].id, "noon in")
    client.download(client.checkpoint().name, tmp_path / "file")
    client.hand += "-far"
    client.restore(client.upload(tmp_path / "file"))
    assert in_force(client) == ["noon in"]
    client.teach_region(store(client, box(0, x1=300))[0].id, TEXTS[0])
    assert in_force(client) == [TEXTS[0]]
