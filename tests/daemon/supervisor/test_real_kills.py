"""With the real learner too, a settled hand is a function of its entries."""

from msgspec.structs import replace

from copista.clients.client import Client
from copista.clients.demo.letter import LETTER
from copista.clients.demo.scribe import Scribe
from copista.learner.engines.default.schedule import FIRST

LINES = LETTER.strip().splitlines()


def test_kills_through_a_refit_change_no_answer(daemon_type, workers, until, request, tmp_path):
    def start():
        request.addfinalizer((started := daemon_type(tmp_path / "state")).stop)
        return started

    def is_refitting():
        killed.wait()
        return killed.status().hands["killed"].pending == 1

    def teach_page(client):
        *taught, last = client.document(scan).blocks[0].lines
        for line, text in zip(taught, texts, strict=True):
            client.teach_region(line.id, text)
        return last.id

    def answers(client, line):
        client.settle()
        readings = [client.read_region(line), *(client.read(*each) for each in unseen)]
        return [replace(each, id="", learned=0) for each in readings]

    scribe, texts = Scribe(), []
    while sum(map(len, texts)) < FIRST:
        texts.append(LINES[len(texts)])
    scan = scribe.page(LINES[: len(texts) + 1])
    later = scribe.write("harbour"), "harbour"
    unseen = [(scribe.write(LINES[-1]), "line"), (scribe.write("winter"), "word")]

    daemon = start()
    with Client(daemon.state, "killed") as killed, Client(daemon.state, "calm") as calm:
        line = teach_page(killed)
        assert is_refitting()
        for worker in (first := workers(daemon)):
            worker.kill()
        killed.teach(*later)
        until(lambda: set(workers(daemon)) - set(first))
        assert is_refitting()
        daemon.kill()
        start()
        survived = answers(killed, line)
        line = teach_page(calm)
        calm.settle()
        calm.teach(*later)
        assert survived == answers(calm, line)
        hands = calm.status().hands
    assert hands["killed"].support_vectors == hands["calm"].support_vectors > 0
    assert (hands["killed"].pending, hands["killed"].warnings) == (0, [])
