"""Writes the files beside it from synthetic ink. Run it with release 8d9ece7 installed."""

import gzip
import io
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
from PIL import Image

from copista.clients.batch.records import Written
from copista.clients.demo.scribe import PAPER, Scribe
from copista.clients.launch import connect
from copista.proto.messages import Block, Region

HERE = Path(__file__).parent
TEXTS = ["men are", "to horse", "dear sir", "the road"]


def box(row):
    return Region([(10, 10 + 70 * row), (290, 78 + 70 * row)], key=f"l{row}")


def write(client):
    scribe, page = Scribe(), Image.new("L", (300, 300), PAPER)
    for row, text in enumerate(TEXTS):
        page.paste(Image.open(io.BytesIO(scribe.write(text))), (15, 12 + 70 * row))
    page.point(lambda grey: 255 * (grey > 150)).save(scan := io.BytesIO(), "PNG")
    (HERE / "salt.png").write_bytes(salt := scribe.write("salt"))

    client.configure(C=3.0)
    client.lexicon("mine", ["salt", "señor"])
    client.text("letters", "the men are on the road")
    client.teach(salt, "sal", author="Inés", id="typo")
    client.teach(salt, "salt", author="ana", id="salt", source="salt.png")
    client.teach(scribe.write("a"), "a", "character", id="letter")
    client.undo(client.teach(scribe.write("wine"), "wine").id)
    Image.new("L", (40, 40), 255).save(blank := io.BytesIO(), "PNG")
    client.teach(blank.getvalue(), "nothing", id="blank")
    blocks = [Block([box(row) for row in range(3)], key="r")]
    layout = client.document(scan.getvalue(), blocks, source="1r.png", xml=b"<a/>")
    lines = [line.id for line in layout.blocks[0].lines]
    for line, text in zip(lines, ["men art", *TEXTS[1:3]], strict=True):
        client.teach_region(line, text, author="edition")
    client.checkpoint("early")
    client.correct(lines[0], TEXTS[0], author="bo", id="fix")
    client.discard(lines[2])
    drawn = client.draw(layout.document, box(3)).name
    client.wait()
    client.correct(client.read_region(drawn).words[0].id, "the", author="bo", id="word")
    client.wait(client.checkpoint("late").seq)
    shutil.rmtree(client.folder.path / "models" / "named")  # No later version could use them.
    client.download("late", HERE / "clerk.copista")
    client.copy("twin")
    return {
        "settings": client.settings(),
        "texts": client.texts(),
        "labels": list(client.labels()),
        "layout": client.layout(layout.document),
    }


with tempfile.TemporaryDirectory() as scratch:
    with connect(state := Path(scratch, "state"), "clerk") as clerk:
        held = msgspec.to_builtins(write(clerk))
    Written(state).add(["0123456789abcdef"])
    (HERE / "held.json").write_text(json.dumps(held, ensure_ascii=False) + "\n", encoding="utf-8")
    shutil.copy(state / "written.txt", HERE)
    with closing(sqlite3.connect(state / "journal.sqlite")) as db:
        db.execute("PRAGMA wal_checkpoint")
    for file in (state / "journal.sqlite", HERE / "clerk.copista"):
        (HERE / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
    (HERE / "clerk.copista").unlink()
