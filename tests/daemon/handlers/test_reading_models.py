"""What `model` costs, and that a kept model is never stale."""

from copista.clients.client import Client


def test_a_new_hand_can_give_no_model_and_then_needs_no_worker(start_daemon, tmp_path, workers):
    daemon = start_daemon(tmp_path / "state")
    with Client(daemon.state) as client:
        assert client.model(unless_new=True) == b""
        assert not workers(daemon)
        assert client.model()


def test_a_model_is_kept_until_it_is_damaged_or_the_hand_changes(
    start_daemon, tmp_path, workers, draw
):
    first = start_daemon(state := tmp_path / "state")
    with Client(state) as client:
        client.wait(client.teach(draw("on"), "on").seq)
        client.settle()
    first.stop()
    second = start_daemon(state)
    with Client(state) as client:
        model = client.model(unless_new=True)
    second.stop()
    third = start_daemon(state)
    with Client(state) as client:
        assert client.model() == model
        assert not workers(third)
        (kept,) = state.glob("models/automatic/*/reading-*")
        kept.write_bytes(model[:-1])
        assert client.model() == model
        client.teach(draw("no"), "no")
        assert client.model() != model
