import pytest

from copista.daemon.net import control
from copista.proto import messages
from copista.proto.errors import Refused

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
