from contextlib import suppress
from typing import get_args

import pytest

from copista.clients.client import Client
from copista.clients.place import Remote
from copista.daemon.net import control
from copista.learner.text import GAP
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.keys import Keyring

HEAD = {"v": 1, "id": "a"}


@pytest.mark.parametrize(
    ("message", "needed"),
    [
        (messages.Documents(**HEAD), "read"),
        (messages.Layout("page", **HEAD), "read"),
        (messages.Scan("page", **HEAD), "read"),
        (messages.Model("name", **HEAD), "read"),
        (messages.Search("word", **HEAD), "read"),
        (messages.Queue(**HEAD), "read"),
        (messages.Suspects(**HEAD), "read"),
        (messages.Alphabet(**HEAD), "read"),
        (messages.Stage("name", b"", 0, **HEAD), "teach"),
        (messages.Document(b"", **HEAD), "teach"),
        (messages.Draw("page", messages.Region(), **HEAD), "teach"),
        (messages.Text("name", [], **HEAD), "teach"),
        (messages.Discard("page", **HEAD), "administer"),
    ],
)
def test_a_message_needs_its_right_and_no_higher(message, needed):
    control.check_right(message, needed)
    for lower in control.RIGHTS[: control.RIGHTS.index(needed)]:
        with pytest.raises(Refused, match=f"may {needed};"):
            control.check_right(message, lower)


@pytest.fixture(scope="module")
def daemon(own_daemon, free_ports):
    started = own_daemon(config=f"tcp.port = {(port := free_ports(2))}")
    started.endpoint = f"tcp://127.0.0.1:{port}"
    return started


@pytest.fixture
def teacher(daemon, hand, tmp_path):
    Keyring(daemon.folder).add(hand, "teach", tmp_path / "key")
    with Client(Remote(daemon.endpoint, tmp_path / "key"), hand) as connected:
        yield connected


def test_no_message_of_a_key_that_may_only_teach_changes_anothers_work(
    client, teacher, draw, print_page
):
    def work():
        layout = client.layout(page.document)
        lines = {line.id: (line.label, line.author) for line in layout.blocks[0].lines}
        labels = [(each.id, each.text, each.unit, each.author) for each in client.labels()]
        lists = client.lexicons(), client.texts(), client.checkpoints(), client.settings()
        return labels, lists, layout.xml, [lines.get(id) for id in (first.id, second.id, drawn)]

    scan, shapes = print_page("one two ten", "men are", "noon", "moon")
    page = client.document(scan, [messages.Block(shapes[:2])], xml=b"<mine/>")
    (first, second), drawn = page.blocks[0].lines, client.draw(page.document, shapes[2]).name
    words = [word.id for word in client.read_region(first.id).words]
    client.teach(image := draw("on"), "on", author="ana", id="label")
    client.correct(first.id, "two ten", author="ana", id="line")
    client.correct(second.id, f"men {GAP}", author="ana")
    client.undo(client.teach(draw("no"), "no", id="undone").id)
    client.lexicon("mine", ["one"]), client.text("mine", "one two"), client.checkpoint("mine")
    before, mine = work(), {"name": "mine"}
    moved = messages.Region([(0, 2), (390, 60)])
    attempts = [
        ("teach", {"image": image, "text": "on", "unit": "line"}),
        ("teach", {"image": image, "text": "an", "merge": True, "seen": "on"}),
        *(("correct", {"target": word, "text": "six"}) for word in words),
        ("correct", {"target": words[0], "through": words[2], "text": "six"}),
        ("correct", {"target": second.id, "text": "the men are"}),
        ("correct", {"target": "label", "text": "an"}),
        ("undo", {"target": "line"}),
        ("redo", {"target": "undone"}),
        ("retract", {"author": "ana"}),
        (
            "document",
            {"image": scan, "blocks": [messages.Block([moved])], "xml": b"<x/>", "replace": True},
        ),
        ("redraw", {"targets": [first.id], "lines": [moved]}),
        ("draw", {"target": page.document, "line": shapes[3]}),
        ("move", {"target": first.id}),
        ("regroup", {"target": page.document, "blocks": [messages.Group([first.id])]}),
        ("retitle", {"target": page.document, "name": "other"}),
        ("turn", {"target": page.document, "degrees": 180, "find": True}),
        *(("discard", {"target": id}) for id in (first.id, page.document)),
        ("configure", {"settings": {"C": 2.0}}),
        ("lexicon", mine | {"words": []}),
        *(("text", mine | {"words": words}) for words in ([], ["other"])),
        ("checkpoint", mine),
        ("restore", mine),
        *(("delete", {kind: "mine"}) for kind in ("checkpoint", "lexicon")),
        ("upload", mine | {"data": b"x", "size": 1}),
        ("import", {"data": b"x"}),
        ("copy", {"to": "other"}),
        ("rename", {"to": "other"}),
        ("remove", {"labels": 3}),
    ]
    kinds = {kind.__name__.lower(): kind for kind in get_args(messages.Write | messages.Departure)}
    assert {name for name, _ in attempts} == set(kinds)
    for name, fields in attempts:
        with suppress(Refused):
            teacher._ask(kinds[name](**fields, **teacher.head()), dict)
        assert work() == before, name


def test_such_a_key_replaces_its_own_lists_and_cannot_sign_as_another(client, teacher, draw):
    for words in (["one"], ["one", "two"]):
        (
            teacher.lexicon("own", words),
            teacher.text("own", " ".join(words)),
            teacher.checkpoint("own"),
        )
    assert client.lexicons() == client.texts() == {"own": 2}
    teacher.teach(draw("on"), "on", author="ana")
    for name in ("ana", client.hand):
        assert [label.author for label in client.labels(author=name)] == [f"ana ({client.hand})"]
