import asyncio
from contextlib import closing

import pytest

from copista.daemon.journal import entries, images, reads
from copista.daemon.journal.committer import Committer
from copista.daemon.journal.schema import open_journal
from copista.proto.errors import Refused
from copista.proto.messages import Correct, Get, Read


def test_unlabelled_images_are_evicted_oldest_first_unless_kept(tmp_path, draw, monkeypatch):
    pictures = {id: draw("on", n) for n, id in enumerate(["kept", "labelled", "old", "new"])}
    monkeypatch.setattr(images, "EVICTABLE_BYTES", len(pictures["new"]) * 3 // 2)
    with closing(open_journal(tmp_path)) as db:
        for id, image in pictures.items():
            reads.admit(db, Read(image, keep=id == "kept", v=1, id=id))
            if id == "labelled":
                entries.record(db, Correct(id, "on", v=1, id="label"))
        with pytest.raises(Refused) as refusal:
            entries.record(db, Correct("old", "on", v=1, id="late"))
        assert refusal.value.code == "gone"
        entries.record(db, Correct("old", "on", image=pictures["old"], v=1, id="late"))
        assert {id: reads.look_up(db, Get(id, v=1, id="g")).image for id in pictures} == pictures


def test_a_durable_job_is_always_synced_and_a_failed_one_spares_its_group(tmp_path):
    def job(db, name):
        db.execute("INSERT INTO hands (name) VALUES (?)", (name,))
        if name == "3":
            raise Refused("invalid", "no")
        return db.execute("PRAGMA synchronous").fetchone()[0]

    async def commit():
        journal = Committer(open_journal(tmp_path))
        jobs = [journal.run(job, str(n), durable=n in (2, 5)) for n in range(6)]
        try:
            return await asyncio.gather(*jobs, return_exceptions=True)
        finally:
            journal.close()

    levels = asyncio.run(commit())
    assert (levels[0], levels[2], levels[5]) == (1, 2, 2)  # NORMAL, FULL and FULL.
    with closing(open_journal(tmp_path)) as db:
        assert [name for (name,) in db.execute("SELECT name FROM hands")] == list("01245")
