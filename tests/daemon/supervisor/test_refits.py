"""A refit runs beside the model that goes on learning and answering."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from copista.clients.client import Client
from copista.proto.errors import Refused


@pytest.fixture
def refitting(client, traps, draw):
    """The hand has one label, and is held in its first refit."""
    traps.arm("refit")
    client.teach(draw("on"), "on")
    traps.await_worker("refit")


def pending(client):
    return client.status().hands[client.hand].pending


@pytest.mark.usefixtures("refitting")
def test_labels_are_learned_during_a_refit_and_the_hand_is_pending_until_its_end(
    daemon, client, traps, draw, hand
):
    with Client(daemon.state, hand) as patient, ThreadPoolExecutor() as pool:
        settling = pool.submit(patient.settle)
        seq = client.teach(draw("me"), "me").seq
        assert client.read(draw("men"), after=seq).text == "men"
        assert (client.wait(seq), pending(client), settling.done()) == ([], 1, False)
        traps.release("refit")
        settling.result(60)
    assert pending(client) == 0


@pytest.mark.usefixtures("refitting")
def test_a_checkpoint_made_during_a_refit_settles_as_if_nothing_had_come_later(
    daemon, client, traps, draw, answers, hand
):
    client.checkpoint("one")
    client.wait(client.teach(draw("me"), "me").seq)
    traps.release("refit")
    client.settle()
    client.restore("one")
    restored = answers(client)
    with Client(daemon.state, f"{hand}-calm") as calm:
        calm.teach(draw("on"), "on")
        assert answers(calm) == restored


def test_a_label_stands_while_it_is_set_aside_and_a_refit_may_change_that(client, draw):
    def aside():
        client.settle()
        listed = {label.text for label in client.labels() if label.set_aside}
        assert listed == {each.text for each in client.suspects() if each.set_aside}
        assert listed == {each.id for each in client.wait(since=1)}
        return listed

    for word in ("on", "no", "in", "it", "late", "odd"):
        client.teach(draw(word), word, id=word)
    assert aside() == {"late"}
    assert client.read(draw("late")).confirmed
    for word in ("me", "we"):
        client.teach(draw(word), word)
    assert aside() == {"odd"}
    assert client.read(draw("odd")).confirmed


def test_unconfirmed_words_are_read_again_after_a_refit(client, traps, listen, draw):
    revised = listen("revised")
    for word in ("on", "no", "non"):
        client.teach(draw(word), word)
    client.settle()
    traps.arm("refit")
    read = client.read(draw("tale"), after=client.teach(draw("late"), "late").seq)
    traps.await_worker("refit")
    assert read.text != "tale"
    traps.release("refit")
    assert revised()["text"] == "tale"


def test_settings_that_cannot_learn_the_labels_say_so_and_lose_none(client, draw):
    client.teach(draw("on no"), "on no", "line")
    client.teach(draw("on"), "on")
    (entry,) = client.wait(client.configure(preset="thesis").seq)
    assert "leave 1 of the hand's labels unlearned" in entry.error.message
    assert [bool(label.set_aside) for label in client.labels()] == [True, False]
    assert client.wait(client.configure(preset="default").seq) == []
    assert [label.set_aside for label in client.labels()] == [None, None]


@pytest.mark.usefixtures("refitting")
def test_new_settings_do_not_wait_for_the_old_models_refit(client, draw):
    client.configure(C=2.0)
    client.settle()  # That refit is never released.
    assert client.read(draw("no")).text == "no"


def test_a_refit_that_keeps_crashing_is_never_settled_and_well(start_daemon, traps, draw, tmp_path):
    def trouble():
        status = client.status().hands["default"]
        return status.pending, status.refit_failed, len(status.warnings)

    daemon = start_daemon(tmp_path / "state")
    (broken := traps.folder / "broken-refit").touch()
    with Client(daemon.state) as client:
        client.teach(draw("on"), "on")
        with pytest.raises(Refused, match="refit keeps crashing"):
            client.settle()
        assert client.read(draw("me", 1), after=client.teach(draw("me"), "me").seq).text == "me"
        client.model()  # What waits for a settled model is answered all the same.
        assert trouble() == (1, True, 1)

        assert daemon.stop() == 0
        broken.unlink()
        traps.arm("refit")
        start_daemon(daemon.state)
        traps.await_worker("refit")
        assert trouble() == (1, True, 1)
        traps.release("refit")
        client.settle()
        assert trouble() == (0, False, 0)


def test_new_settings_get_a_refit_although_the_last_kept_crashing(client, traps, draw):
    (broken := traps.folder / "broken-refit").touch()
    client.teach(draw("on"), "on")
    with pytest.raises(Refused):
        client.settle()
    broken.unlink()
    client.configure(C=2.0)
    client.settle()
    assert (pending(client), client.status().hands[client.hand].refit_failed) == (0, False)
