import asyncio
from contextlib import closing
from functools import partial

import msgspec
import pytest

from copista.daemon.journal import writes
from copista.daemon.journal.hands import hands, summaries
from copista.daemon.journal.hands.hands import Policy
from copista.daemon.journal.reading import event_log, requests, search, staleness
from copista.daemon.journal.storage import images, written
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.journal.storage.entries import Step
from copista.daemon.journal.storage.opening import open_journal
from copista.daemon.journal.text import labels
from copista.learner.assistance.query import Query
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Correct, Get, Read, Remove, Retract, Teach, Transcriptions

POLICY = Policy(by_first_use=True, most=2, settings={}, unlabelled_bytes=1 << 20)


def admit(db, read, policy):
    requests.admit(db, read, images.identify(read.image), policy)


def label(db, write, policy):
    image = write.image and images.identify(write.image)
    writes.record(db, write, policy, partial(writes.label, write, image, None))


def test_unlabelled_images_are_evicted_oldest_first_unless_kept(tmp_path, draw):
    pictures = {id: draw("on", n) for n, id in enumerate(["kept", "labelled", "old", "new"])}
    policy = Policy(True, 1, {}, len(pictures["new"]) * 3 // 2)
    with closing(open_journal(tmp_path)) as db:
        for id, image in pictures.items():
            admit(db, Read(image, keep=id == "kept", v=1, id=id), policy)
            if id == "labelled":
                label(db, Correct(id, "on", v=1, id="label"), policy)
        with pytest.raises(Refused) as refusal:
            label(db, Correct("old", "on", v=1, id="late"), policy)
        assert refusal.value.code == "gone"
        label(db, Correct("old", "on", image=pictures["old"], v=1, id="late"), policy)
        assert {
            id: requests.look_up(db, Get(id, v=1, id="g"), None)[0].image for id in pictures
        } == pictures


def test_only_the_latest_reads_and_transcriptions_are_held(tmp_path, draw, monkeypatch):
    for limit, value in {"READS": 2, "TRANSCRIPTIONS": 2, "PAGE_BYTES": 1}.items():
        monkeypatch.setattr(limits, limit, value)
    with closing(open_journal(tmp_path)) as db:
        for id in "abcde":
            admit(db, read := Read(draw("on"), keep=id == "a", v=1, id=id), POLICY)
            requests.note_transcription(db, read, {"text": id})
        assert sorted(id for (id,) in db.execute("SELECT id FROM reads")) == list("ade")
        pages = [event_log.transcriptions(db, Transcriptions(n, v=1, id="t")) for n in (2, 3, 4, 5)]
    assert [([e["text"] for e in p.transcriptions], p.next, p.complete) for p in pages] == [
        (["d"], 4, False),
        (["d"], 4, True),
        (["e"], 5, True),
        ([], None, True),
    ]


def test_a_retraction_is_one_forget_and_revives_only_other_authors_labels(tmp_path, draw):
    given = [
        (0, "on", "ann"),
        (0, "an", "bob"),
        (1, "in", "bob"),
        (1, "un", "bob"),
        (2, "no", "bob"),
    ]
    with closing(open_journal(tmp_path)) as db:
        for variant, text, author in given:
            label(db, Teach(draw("on", variant), text, author=author, v=1, id=text), POLICY)
        entry = writes.record(db, Retract("bob", v=1, id="r"), POLICY)
        (packed,) = db.execute("SELECT steps FROM entries WHERE id = 'r'").fetchone()
        forget, learn = msgspec.msgpack.decode(packed, type=list[Step])
        assert (entry.receipt.undone, entry.labels, len(forget.images)) == (4, 1, 2)
        assert labels.load(db, learn.label).text == "on"


def test_a_removed_hand_leaves_only_the_images_that_another_holds(tmp_path, draw):
    with closing(open_journal(tmp_path)) as db:
        for variant, hand in [(0, "a"), (1, "a"), (2, "a"), (0, "b")]:
            label(db, Teach(draw("on", variant), "on", v=1, id=str(variant), hand=hand), POLICY)
        admit(db, Read(draw("on", 1), v=1, id="r", hand="b"), POLICY)
        hands.depart(db, Remove(3, v=1, id="x", hand="a"))
        held = db.execute("SELECT data, digest IN (SELECT image FROM evictable) FROM images")
        assert dict(held) == {draw("on", 0): False, draw("on", 1): True}


def test_what_was_stored_under_a_name_that_is_no_hand_can_be_removed(tmp_path):
    with closing(open_journal(tmp_path)) as db:
        written.add(db, "typo", "scan", ["fingerprint"])
        hands.depart(db, Remove(v=1, id="first", hand="typo"))
        assert written.by_scan(db, "typo") == {}
        with pytest.raises(Refused, match="there is no hand"):
            hands.depart(db, Remove(v=1, id="again", hand="typo"))


@pytest.mark.parametrize(
    ("query", "text"),
    [("mess", "a Meſs."), ("İsmail", "İsmail"), ("k*n", "\u212aelvin"), ("Ωmega", "ω[x]mega")],
)
def test_the_quick_test_of_imported_text_passes_all_that_has_the_query(tmp_path, query, text):
    query = Query(query)
    with closing(open_journal(tmp_path)) as db:
        db.executemany(
            "INSERT INTO regions (hand, id, document, parent, position, shape, imported)"
            " VALUES ('h', ?1, '', '', 0, x'', ?1)",
            [(text,), ("other",)],
        )
        assert query.is_in(text) and [*search.imported_texts(db, "h", query)] == [(text, text)]


def test_a_durable_job_is_always_synced_and_a_failed_one_spares_its_group(tmp_path):
    def job(db, name):
        db.execute("INSERT INTO hands (name) VALUES (?)", (name,))
        if name == "3":
            raise Refused("invalid", "no")
        return db.execute("PRAGMA synchronous").fetchone()[0]

    async def commit():
        journal = Committer(tmp_path)
        jobs = [journal.run(job, str(n), durable=n in (2, 5)) for n in range(6)]
        try:
            return await asyncio.gather(*jobs, return_exceptions=True)
        finally:
            journal.close()

    levels = asyncio.run(commit())
    assert (levels[0], levels[2], levels[5]) == (1, 2, 2)  # NORMAL, FULL and FULL.
    with closing(open_journal(tmp_path)) as db:
        assert [name for (name,) in db.execute("SELECT name FROM hands")] == list("01245")


def test_the_work_on_one_page_does_not_go_through_all_of_a_hands_rows(tmp_path):
    with closing(open_journal(tmp_path)) as db:
        db.set_trace_callback((queries := []).append)
        staleness.on_page(db, "default", "page", 9)
        staleness.unread(db, "default", 9)
        db.execute(summaries._SUMMARIES, {"hand": "default", "document": "page"})
        db.set_trace_callback(None)
        plan = [row[-1] for query in queries for row in db.execute(f"EXPLAIN QUERY PLAN {query}")]
    whole = [step for step in plan if "(hand=?)" in step and "traces_owed" not in step]
    assert len(plan) > 10 and not whole
