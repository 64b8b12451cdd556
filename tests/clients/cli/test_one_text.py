"""Through any sequence of work, `layout`, `transcribe` and each format agree with a model."""

import csv
import random
import re
from itertools import count
from typing import NamedTuple

import docx
import openpyxl
import pypdfium2
import pytest
from lxml import etree

from copista.clients.client import Client
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.stored import lines_of
from copista.learner.text import GAP
from copista.proto.errors import Refused
from copista.proto.messages import Region

pytestmark = pytest.mark.exact

STEPS, SEED = 36, 1
ROWS, PITCH, MIDDLE = 4, 80, 135
"""Each row has a word on either side of the middle."""
FORMS = ["w{}", "w{}", "c[ue]n{}", "⟦w{}⟧", "[w{}?]"]
FORMATS = "page,alto,txt,csv,xlsx,tei,docx,pdf,zip"
PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


class Line(NamedTuple):
    row: int
    left: int = 0
    right: int = 399
    typed: tuple[str, ...] = ()

    @property
    def polygon(self):
        top, foot = PITCH * self.row, PITCH * self.row + 64
        return [(self.left, top), (self.right, top), (self.right, foot), (self.left, foot)]

    @property
    def words(self):
        return (self.left < MIDDLE) + (self.right > MIDDLE)


class Work:
    """The model is the list of the page's lines. An undo goes back to the list before."""

    def __init__(self, client, run, lines, chance):
        self.client, self.run, self.lines, self.chance = client, run, lines, chance
        self.document = next(client.documents()).document
        self.numbers, self.done, self.undone, self.saved = count(), [], [], []

    @property
    def shown(self):
        return list(lines_of(self.client.layout(self.document, current=True)))

    def type(self, at, line, region):
        typed = tuple(self._word() for _ in range(line.words + self.chance.choice([0, 0, 0, 1])))
        self._did(
            self.client.correct(region.id, " ".join(typed)), at, 1, line._replace(typed=typed)
        )

    def type_a_word(self, at, line, region):
        for word in self._pick(region.words):
            text = self._word()
            now = (text if w is word else w.text for w in region.words if w is word or w.confirmed)
            receipt = self.client.correct(word.id, text, if_seq=region.changed, seen=word.text)
            self._did(receipt, at, 1, line._replace(typed=tuple(" ".join(now).split())))

    def resize(self, at, line, region):
        if line.right > MIDDLE:
            new = line._replace(right=398 - next(self.numbers) % 90)
            shape = Region(new.polygon, key=self.chance.choice([region.key, None]))
            self._did(self.client.redraw([region.id], [shape]), at, 1, new)

    def split(self, at, line, region):
        if line.words == 2:
            halves = (
                line._replace(right=MIDDLE, typed=line.typed[:1]),
                line._replace(left=MIDDLE, typed=line.typed[1:]),
            )
            shapes, texts = [Region(x.polygon) for x in halves], [" ".join(x.typed) for x in halves]
            self._did(self.client.redraw([region.id], shapes, texts), at, 1, *halves)

    def join(self, *_):
        for at, (one, other) in enumerate(zip(self.lines, self.lines[1:], strict=False)):
            if (one.row, one.right) == (other.row, other.left):
                new = one._replace(right=other.right, typed=one.typed + other.typed)
                ids = [region.id for region in self.shown[at : at + 2]]
                return self._did(self.client.redraw(ids, [Region(new.polygon)]), at, 2, new)
        return None

    def draw(self, at, line, region):
        for row in self._pick(sorted({*range(ROWS)} - {each.row for each in self.lines})):
            new = Line(row, right=398 - next(self.numbers) % 90)
            receipt = self.client.draw(self.document, Region(new.polygon), before=region.id)
            self._did(receipt, at, 0, new)

    def reorder(self, at, line, region):
        if at:
            receipt = self.client.move(region.id, self.shown[at - 1].id)
            self._did(receipt, at - 1, 2, line, self.lines[at - 1])

    def remove(self, at, line, region):
        if len(self.lines) > 1:
            self._did(self.client.discard(region.id), at, 1)

    def undo(self, *_):
        self._reverse(self.done, self.undone, self.client.undo)

    def redo(self, *_):
        self._reverse(self.undone, self.done, self.client.redo)

    def checkpoint(self, *_):
        self.saved.append((self.client.checkpoint().name, self.lines))

    def restore(self, *_):
        for name, lines in self._pick(self.saved):
            if self.chance.random() < 0.3:
                self.checkpoint()
                self.client.discard(self.document)
                with pytest.raises(Refused):
                    self.client.layout(self.document)
            self.client.restore(name)
            self.lines, self.done, self.undone = lines, [], []

    def check(self, folder):
        self.client.settle()
        self.run("pages", "export", "--out", out := folder / "out", "--format", FORMATS)
        self.run("transcribe", "pages", "--out", folder / "read", "--format", "txt")
        shown = self.shown
        assert [region.polygon for region in shown] == [line.polygon for line in self.lines]
        for region, line in zip(shown, self.lines, strict=True):
            assert tuple((region.label or "").replace(GAP, "").split()) == line.typed
            assert [word for word in region.text.split() if word in line.typed] == [*line.typed]
            assert " ".join(word.text for word in region.words) == region.text
        texts = [region.text for region in shown]
        for path in (out / "1r.xml", out / "1r.alto.xml", out / "default.zip"):
            (source,) = find_pages([path])
            written = [
                (x.text, [*x.polygon], x.typed.replace(GAP, "").split())
                for x in source.page().lines
            ]
            assert written == [
                (t, x.polygon, [*x.typed]) for t, x in zip(texts, self.lines, strict=True)
            ]
        for path in (out / "1r.txt", folder / "read/1r.txt"):
            assert path.read_text().splitlines() == texts
        with (out / "default.csv").open(encoding="utf-8-sig") as file:
            assert [row["text"] for row in csv.DictReader(file)] == texts
        assert [text for _, text in openpyxl.load_workbook(out / "default.xlsx").active.values][
            1:
        ] == texts
        assert docx.Document(out / "default.docx").paragraphs[-1].text == " ".join(texts)
        in_pdf = pypdfium2.PdfDocument(out / "default.pdf")[0].get_textpage().get_text_range()
        assert sorted(in_pdf.split()) == sorted(" ".join(texts).split())
        in_tei = etree.parse(out / "default.tei.xml").find(".//{*}body").xpath("string()")
        assert re.findall(r"\w+", in_tei) == re.findall(
            r"\w+", re.sub(r"[][]", "", " ".join(texts))
        )

    def _word(self):
        return self.chance.choice(FORMS).format(next(self.numbers))

    def _did(self, receipt, at, gone, *new):
        self.done.append((receipt.id, self.lines))
        self.lines, self.undone = [*self.lines[:at], *new, *self.lines[at + gone :]], []

    def _reverse(self, stack, other, send):
        if stack:
            id, lines = stack.pop()
            assert send(id).changed
            other.append((id, self.lines))
            self.lines = lines

    def _pick(self, choices):
        return self.chance.sample(choices, min(1, len(choices)))


WEIGHTS = {"type": 3, "type_a_word": 4, "undo": 4, "redo": 3, "join": 3, "draw": 2, "restore": 2}
WEIGHTS |= dict.fromkeys(["resize", "split", "reorder", "remove", "checkpoint"], 1.5)


def test_every_command_and_file_has_the_pages_one_text(run, start_daemon, print_page, tmp_path):
    lines = [Line(0, typed=("c[ue]ondios", "⟦acaesae⟧")), Line(1, typed=("one", "men")), Line(2)]
    rows = "".join(
        f'<TextLine id="l{x.row}"><Coords points="{" ".join(f"{a},{b}" for a, b in x.polygon)}"/>'
        f"<TextEquiv><Unicode>{' '.join(x.typed)}</Unicode></TextEquiv></TextLine>"
        for x in lines
    )
    (tmp_path / "pages").mkdir()
    words = ["noon", "moon", "mono", "onon"]
    (tmp_path / "pages/1r.png").write_bytes(print_page(*(f"{w}      {w}" for w in words))[0])
    (tmp_path / "pages/1r.xml").write_text(
        f'<PcGts xmlns="{PAGE}"><Page imageFilename="1r.png" imageWidth="400" '
        f'imageHeight="{PITCH * ROWS}"><TextRegion id="r">{rows}</TextRegion></Page></PcGts>'
    )
    chance, daemon = random.Random(SEED), start_daemon(tmp_path / "state")
    run("teach", "pages")
    with Client(daemon.state, timeout=60) as client:
        work = Work(client, run, lines, chance)
        work.check(tmp_path)
        for step, act in enumerate(chance.choices(list(WEIGHTS), WEIGHTS.values(), k=STEPS)):
            before, at = work.lines, chance.randrange(len(work.lines))
            getattr(work, act)(at, work.lines[at], work.shown[at])
            if step == STEPS // 2:
                daemon.kill()
                start_daemon(daemon.state)
            if work.lines is not before:
                work.check(tmp_path)
