"""The commands lose nothing that a person typed, and say only what is so."""

import json
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from copista.clients.client import Client

pytestmark = pytest.mark.exact

PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
TEXTS = ["noon on", "moon no", "mono on"]


@pytest.fixture
def write_page(print_page, tmp_path):
    """Writes `pages/1r.png`, and a PAGE file that gives its first lines these texts."""
    scan, shapes = print_page(*TEXTS)
    (folder := tmp_path / "pages").mkdir()
    (folder / "1r.png").write_bytes(scan)

    def write(*texts):
        rows = "".join(
            f'<TextLine id="{shape.key}">'
            f'<Coords points="{" ".join(f"{x},{y}" for x, y in shape.polygon)}"/>'
            f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"
            for shape, text in zip(shapes, texts, strict=False)
        )
        (folder / "1r.xml").write_text(
            f'<PcGts xmlns="{PAGE}"><Page imageFilename="1r.png" imageWidth="400" '
            f'imageHeight="240"><TextRegion id="r">{rows}</TextRegion></Page></PcGts>'
        )
        return shapes

    return write


def lines(client):
    (page,) = client.documents()
    return [line for block in client.layout(page.document).blocks for line in block.lines]


def test_teaching_a_page_again_keeps_corrections_and_names_a_clash(copista, client, write_page):
    shapes = write_page("noon an", TEXTS[1])
    copista("teach", "pages")
    client.correct(lines(client)[0].id, TEXTS[0])
    client.correct(client.draw(next(client.documents()).document, shapes[2]).name, TEXTS[2])
    assert "kept" not in copista("teach", "pages").stderr
    assert [line.label for line in lines(client)] == TEXTS

    write_page("noon in", "moon so")
    assert "#l0: kept the correction 'noon on'" in copista("teach", "pages").stderr
    assert [line.label for line in lines(client)] == [TEXTS[0], "moon so", TEXTS[2]]
    copista("teach", "pages", "--overwrite")
    assert [line.label for line in lines(client)] == ["noon in", "moon so"]


def test_confirm_teaches_the_printed_text_and_no_other(copista, client, write_page):
    write_page("", "")
    first, second = (
        json.loads(row) for row in copista("add", "pages", "--json").stdout.splitlines()
    )
    client.lexicon("other", ["loan"])
    client.read_region(first["id"], lexicon="other", closed=True, keep=True)
    copista("confirm", first["id"])
    client.correct(second["id"], TEXTS[1])
    assert f"corrected to {TEXTS[1]!r}" in copista("confirm", second["id"], status=1).stderr
    assert [line.label for line in lines(client)] == [first["text"], TEXTS[1]]


def test_a_label_that_is_not_learned_stands_and_fails_no_command(copista, client, draw):
    read = client.read(draw(" "))
    assert "stands, but is not learned" in copista("correct", read.id, "faded").stderr
    assert (client.get(read.id).text, client.get(read.id).confirmed) == ("faded", True)


def test_undo_and_redo_say_whether_anything_changed(copista, client, draw):
    client.teach(draw("on"), "on", id="mine")
    assert "is undone" in copista("undo", "mine").stderr
    assert "Nothing changed" in copista("undo", "mine").stderr
    assert "in force again" in copista("redo", "mine").stderr
    assert [label.text for label in client.labels()] == ["on"]


def test_a_checkpoint_whose_name_is_used_again_gets_another(copista, client, draw):
    client.teach(draw("on"), "on")
    seq = client.checkpoint("mine").seq
    assert f"is now 'mine-{seq}'" in copista("checkpoint", "mine").stderr
    assert copista("checkpoints", "--remove", "mine").stdout.split("\t")[::2] == [f"mine-{seq}"]


def test_settings_that_leave_labels_unlearned_say_so(copista, client, draw):
    client.teach(draw("on no"), "on no", "line")
    assert "1 of the hand's labels" in copista("configure", "preset=thesis", status=1).stderr


def test_a_damaged_image_is_named_and_the_rest_are_kept(run, start_daemon, draw, tmp_path):
    state = start_daemon(tmp_path / "state").state
    with Client(state) as client:
        for word in ("on", "no"):
            client.teach(draw(word), word, id=word)
    assert "is sound" in run("check").stderr
    with closing(sqlite3.connect(state / "journal.sqlite", timeout=60)) as db, db:
        db.execute("UPDATE images SET data = ? WHERE data = ?", (draw("in"), draw("on")))
    assert "the label 'on'" in run("check", status=1).stdout
    for command in ("export", "checkpoint"):
        assert "the label 'on'" in run(command, "--out", command, status=1).stderr
    assert [path.read_text() for path in tmp_path.glob("export/*.txt")] == ["no\n"]
    assert (tmp_path / "checkpoint").exists()


def test_a_hand_with_no_labels_says_who_reads_and_suggests_a_name(run, daemon, client, draw):
    client.hand = f"Washington{client.hand}"
    client.teach(draw("on"), "on")
    (daemon.state.parent / "on.png").write_bytes(draw("on", 1))
    read = ("read", daemon.state.parent / "on.png", "--state", daemon.state, "--hand")
    said = run(*read, client.hand.replace("Washing", "washin")).stderr
    assert "the starting hand is reading" in said
    assert f"--hand {client.hand}?" in said
    assert "starting hand" not in run(*read, client.hand).stderr


def test_an_image_on_which_the_learner_fails_is_named_and_the_rest_are_read(copista, written):
    folder = written("new", ["on", "no"])
    with Image.open(folder / "0.png") as image:
        image.putpixel((0, 0), 201)  # The exact learner raises on this grey.
        image.save(folder / "0.png")
    done = copista("read", folder, status=1)
    assert "0.png: the learner failed" in done.stderr
    assert "1.png" in done.stdout


def test_a_damaged_label_is_a_named_gap_and_a_damaged_reading_is_made_again(
    run, start_daemon, write_page, tmp_path
):
    state = start_daemon(tmp_path / "state").state
    write_page(TEXTS[0], TEXTS[1], "")
    run("teach", "pages")
    run("pages", "export", "--out=out", "--format=txt")
    with closing(sqlite3.connect(state / "journal.sqlite", timeout=60)) as db, db:
        db.execute("UPDATE labels SET text = 'moon so' WHERE text = 'moon no'")
        for subject, result in db.execute("SELECT subject, result FROM readings").fetchall():
            flipped = bytes([*result[:9], result[9] ^ 1, *result[10:]])
            db.execute("UPDATE readings SET result = ? WHERE subject = ?", (flipped, subject))
    done = run("pages", "export", "--out=out", "--format=txt", status=1)
    assert "1r, line 2: written as a gap" in done.stderr
    assert (tmp_path / "out/1r.txt").read_text().splitlines() == [TEXTS[0], "[…]", TEXTS[2]]


def test_an_imported_hand_stays_the_start_of_copies_checkpoints_and_backups(
    run, daemon, client, draw, start_daemon, tmp_path
):
    def state(hand):
        """The exact learner's second alternative is a digest of all that it holds."""
        hand.settle()
        return hand.start(), hand.read(draw("no")).alternatives

    client.teach(draw("on"), "on")
    run(
        "hands",
        "export",
        client.hand,
        "--out=given",
        "--credit=An archive",
        "--state",
        daemon.state,
    )
    (tmp_path / "torn").write_bytes((tmp_path / "given").read_bytes()[:-5])
    assert (
        "torn: the hand's file is damaged"
        in run("hands", "import", "torn", "mine", status=1).stderr
    )
    own = start_daemon(tmp_path / "own").state
    with Client(own, "mine") as mine, Client(own, "copy") as copy, Client(own, "far") as far:
        mine.teach(draw("no", 1), "no")
        plain = state(mine)
        run("hands", "import", "torn", "mine", "--state", own, status=1)
        done = run("hands", "import", "given", "mine", "--state", own)
        assert len(mine.checkpoints()) == 1
        assert "1 label" in done.stderr and "Credit: An archive" in done.stderr
        mine.configure(C=2.0)
        mine.copy("copy")
        mine.download(mine.checkpoint().name, tmp_path / "file")
        far.restore(far.upload(tmp_path / "file"))
        mine.backup(tmp_path / "backup")
        with Client(start_daemon(tmp_path / "backup").state, "mine") as again:
            assert state(mine) == state(copy) == state(far) == state(again)
        assert state(mine)[0].credit == "An archive"
        mine.restore(done.stderr.split("'")[-2])
        assert state(mine) == plain
