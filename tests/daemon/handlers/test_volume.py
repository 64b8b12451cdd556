"""The places of a volume, and what people do to a page's lines."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from copista.learner.text import GAP
from copista.proto.errors import Refused
from copista.proto.messages import Block, Region

TEXTS = ["noon on", "moon no", "mono on"]


def box(row, x0=0, x1=399):
    return Region([(x0, 80 * row), (x1, 80 * row + 64)])


def names(client):
    return [each.name for each in client.documents()]


@pytest.fixture
def page(client, print_page):
    class Page:
        scan, regions = print_page(*TEXTS)
        layout = client.document(scan, [Block(regions)], name="1r")
        id, ids = layout.document, layout.given

        @property
        def lines(self):
            return [line for block in client.layout(self.id).blocks for line in block.lines]

        @property
        def labels(self):
            assert sorted(each.text for each in client.labels()) == sorted(
                line.label for line in self.lines if line.label
            )
            return [line.label for line in self.lines]

    return Page()


def test_the_same_pixels_stand_at_each_name_once_and_keep_a_persons_name(client, print_page):
    (blank, _), (written, _) = print_page(""), print_page("on")
    for name, scan in [("1r", blank), ("1v", written), ("2r", blank)]:
        client.document(scan, [], source=f"{name}.png", name=name)
    first, second, third = client.documents()
    assert first.document == third.document != second.document
    client.retitle(third.place, "flyleaf")
    client.move(third.place, before=first.place)
    for name in ("1r", "2r", "flyleaf"):
        client.document(blank, source="again.png", name=name)
    assert [(each.name, each.source) for each in client.documents()] == [
        ("flyleaf", "flyleaf"),
        ("1r", "again.png"),
        ("1v", "1v.png"),
    ]
    client.move(first.place)
    client.copy(copy := f"{client.hand}-copy")
    client.discard(third.place)
    assert (names(client), client.layout(first.document).name) == (["1v", "1r"], "1r")
    client.discard(first.place)
    with pytest.raises(Refused, match="no document"):
        client.layout(first.document)
    client.hand = copy
    assert names(client) == ["flyleaf", "1v", "1r"]


def test_a_summary_counts_what_is_confirmed_and_what_is_read(client, page):
    client.wait(client.teach_region(page.ids[0], TEXTS[0]).seq)
    client.layout(page.id, current=True)
    (read,) = client.documents()
    client.correct(page.lines[1].words[0].id, "moon")
    (summary,) = client.documents()
    assert (summary.lines, summary.confirmed_lines, summary.read_lines) == (3, 1, 3)
    assert (summary.characters, summary.confirmed) == (21, 11)
    assert summary.errors == pytest.approx(read.errors * (1 + 3 / 7) / 2)
    assert min(read.errors, summary.ink) > 0


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_line_of_a_turned_scan_is_cut_upright_and_placed_in_the_scan(client, page, degrees):
    def turned(image):
        image.rotate(degrees, expand=True).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    mask = Image.new("1", (400, 240))
    mask.paste(1, (0, 80, 200, 144))
    x0, y0, x1, y1 = mask.rotate(degrees, expand=True).getbbox()
    document = client.document(turned(Image.open(io.BytesIO(page.scan))), []).document
    client.turn(document, degrees)
    line = client.draw(document, Region([(x0, y0), (x1, y1)])).name
    client.wait(client.teach_region(page.ids[1], TEXTS[1]).seq)
    reading = client.read_region(line)
    assert (reading.text, client.layout(document).turn) == (TEXTS[1], degrees)
    for left, top, right, bottom in (word.page_box for word in reading.words):
        assert x0 <= left < right <= x1
        assert y0 <= top < bottom <= y1


def test_turning_a_page_finds_its_lines_anew_and_keeps_the_labelled(client):
    scan = Image.new("L", (1100, 700), 255)
    for row in range(6):
        text = " ".join(TEXTS[(row + n) % 3][row % 4 :] for n in range(6))
        ImageDraw.Draw(scan).text((100, 100 + 65 * row), text, font=ImageFont.load_default(30))
    scan.rotate(90, expand=True).save(file := io.BytesIO(), "PNG")
    layout = client.document(file.getvalue(), [Block([box(0), box(7)])])
    client.teach_region(layout.given[0], "note")
    client.turn(layout.document, 90, find=True)
    lines = [line for block in client.layout(layout.document).blocks for line in block.lines]
    across = [line.baseline[0][0] for line in lines if not line.label]
    assert across == pytest.approx([129 + 65 * row for row in range(6)], abs=15)
    assert [line.label for line in lines if line.label] == ["note"]


def test_a_drawn_line_lands_in_its_column_where_it_lies(client, page):
    left, right = (
        Block([box(0, x1=90), box(2, x1=90)]),
        Block([box(0, 100), box(2, 100)], cell=(0, 1)),
    )
    a, b, c, d = client.document(page.scan, [left, right]).given
    drawn = [client.draw(page.id, shape, fit=True) for shape in (box(1, x1=90), box(1, 100))]
    blocks = client.layout(page.id).blocks
    assert [(block.cell, [line.id for line in block.lines]) for block in blocks] == [
        (None, [a, drawn[0].name, b]),
        ((0, 1), [c, drawn[1].name, d]),
    ]
    client.undo(drawn[0].id)
    assert len(page.lines) == 5
    client.redo(drawn[0].id)
    assert [line.id for line in page.lines][:3] == [a, drawn[0].name, b]


def test_lines_are_split_and_joined_with_their_text_and_history(client, page):
    client.teach_region(page.ids[1], "moon on", author="ana")
    client.correct(page.ids[1], TEXTS[1], author="bo")
    halves = [box(1, x1=115), box(1, 115)]
    with pytest.raises(Refused, match="share it out"):
        client.redraw([page.ids[1]], halves)
    split = client.redraw([page.ids[1]], halves, ["moon", ""], author="cy")
    assert page.labels == [None, "moon", None, None]
    join = client.redraw(split.lines, [box(1, x1=300)])
    assert page.labels == [None, f"moon {GAP}", None]
    assert [(each.author, each.text, each.in_force) for each in client.history(join.lines[0])] == [
        ("ana", "moon on", False),
        ("bo", "moon no", False),
        ("bo", "moon", False),
        ("bo", f"moon {GAP}", True),
    ]
    with pytest.raises(Refused, match="undo that first"):
        client.undo(split.id)
    for step in (client.undo, client.redo, client.undo):
        assert step(join.id).changed
    client.undo(split.id)
    assert ([line.id for line in page.lines], page.labels) == (page.ids, [None, TEXTS[1], None])
    client.redo(split.id)
    assert page.labels == [None, "moon", None, None]


def test_no_redrawing_or_undoing_takes_a_newer_label_away(client, page):
    (moved,) = (redraw := client.redraw([page.ids[0]], [box(0, x1=300)])).lines
    seq = client.correct(moved, TEXTS[0]).seq
    with pytest.raises(Refused, match="look at them again"):
        client.redraw([moved], [], if_seq=seq - 1)
    with pytest.raises(Refused, match="undo that first"):
        client.undo(redraw.id)
    assert page.labels == [TEXTS[0], None, None]


@pytest.mark.parametrize("by_file", [False, True])
def test_a_restore_reverses_redrawing_and_can_be_reversed(client, page, tmp_path, by_file):
    client.teach_region(page.ids[0], TEXTS[0])
    name = client.checkpoint().name
    moved = client.redraw(page.ids[:1], [box(0, x1=300)])
    split = client.redraw(moved.lines, [box(0, x1=110), box(0, 110)], TEXTS[0].split())
    if by_file:
        client.download(name, tmp_path / "file")
        name = client.upload(tmp_path / "file")
    previous = client.restore(name).previous
    assert not client.redo(split.id).changed
    assert ([line.id for line in page.lines], page.labels) == (page.ids, [TEXTS[0], None, None])
    client.restore(previous)
    assert [line.id for line in page.lines] == split.lines + page.ids[1:]
    assert page.labels == ["noon", "on", None, None]


def test_a_lines_new_place_in_the_order_outlasts_its_file(client, page):
    one, two, three = page.ids
    moves = [client.move(three, before=one), client.move(one)]
    client.document(page.scan, [Block(page.regions)], merge=True, replace=True)
    assert [line.id for line in page.lines] == [three, two, one]
    client.undo(moves[1].id)
    assert [line.id for line in page.lines] == [three, one, two]
    client.redo(moves[1].id)
    assert [line.id for line in page.lines] == [three, two, one]
