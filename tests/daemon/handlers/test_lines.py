"""Lines, and the words found in them."""

import pytest

from copista.clients.client import Client
from copista.learner.text import GAP


@pytest.fixture
def line(client, draw):
    """The image of a line that the hand can part into three words, and its reading."""
    for variant in range(3):
        client.teach(draw("on  no  noon", variant), "on no noon", "line")
    client.wait()
    image = draw("no  noon  on")
    result = client.read(image, "line")
    assert len(result.words) == 3
    return image, result


def last_label(client):
    return list(client.labels())[-1].text


def test_word_corrections_make_one_label_that_undo_unwinds_in_any_order(client, line):
    image, result = line
    ids = [word.id for word in result.words]
    assert [word.id for word in client.read(image, "line").words] == ids
    first, last = client.correct(ids[0], "nn"), client.correct(ids[2], "oo")
    label = list(client.labels())[-1]
    assert (label.text, label.partial) == (f"nn {GAP} oo", True)
    again = client.read(image, "line")
    assert [word.confirmed for word in again.words] == [True, False, True]
    assert (again.text, again.confirmed) == (f"nn {again.words[1].text} oo", False)
    assert client.get(result.id).text == again.text
    assert (client.get(ids[0]).text, client.get(ids[0]).confirmed) == ("nn", True)

    whole = client.correct(result.id, "no noon on")
    word = client.correct(ids[1], "nooo")
    assert (client.read(image, "line").text, last_label(client)) == ("no nooo on",) * 2
    for receipt, left in [(whole, "nn nooo oo"), (first, f"{GAP} nooo oo"), (word, f"{GAP} oo")]:
        client.undo(receipt.id)
        assert last_label(client) == left
        assert client.status().hands[client.hand].labels == 4
    client.undo(last.id)
    assert client.status().hands[client.hand].labels == 3
    assert not any(word.confirmed for word in client.read(image, "line").words)


def test_rolling_accuracy_counts_words_and_expect_ignores_labels(client, line):
    image, result = line
    client.correct(result.words[0].id, "no")
    client.wait()
    rolling = client.status().hands[client.hand].rolling
    assert (rolling.words, rolling.checked, rolling.corrections.words) == (12, 10, 1)
    checked = client.read(image, "line", expect="on noon on")
    assert (checked.text, checked.words[0].confirmed) == ("on noon on", False)


def test_a_words_correction_can_be_undone_after_a_checkpoint_has_travelled(
    client, daemon, line, tmp_path
):
    ids = [word.id for word in line[1].words]
    first, _ = client.correct(ids[0], "no"), client.correct(ids[1], "noon")
    client.download(client.checkpoint().name, tmp_path / "file")
    with Client(daemon.state, f"{client.hand}-far") as far:
        far.restore(far.upload(tmp_path / "file"))
        far.undo(first.id)
        assert last_label(far) == f"{GAP} noon {GAP}"
