import io

import msgpack
import pytest
import zmq
from PIL import ExifTags, Image


@pytest.mark.parametrize(
    "frames", [[b""], [b"\xc1"], [b"\x91" * 100_000], [msgpack.packb([1])], [b"\x80", b"\x80"]]
)
def test_a_frame_that_cannot_be_decoded_gets_a_reply(control, ask, frames):
    control.send_multipart(frames)
    reply = msgpack.unpackb(control.recv())
    assert (reply["v"], reply["id"], reply["ok"]) == (1, None, False)
    assert reply["error"]["code"] == "invalid"
    assert ask("status")["ok"]


@pytest.mark.parametrize("envelope", [[], [b""]])
def test_a_dealer_is_answered_with_its_own_envelope(daemon, connect, pack, envelope):
    dealer = connect(zmq.DEALER, daemon.folder.address("control"))
    dealer.send_multipart([*envelope, pack("status", id="mine")])
    *echoed, reply = dealer.recv_multipart()
    assert (echoed, msgpack.unpackb(reply)["id"]) == (envelope, "mine")


def test_a_refused_write_leaves_no_trace(ask, refusal, draw, hand):
    huge = io.BytesIO()
    Image.new("1", (6000, 6000)).save(huge, "PNG")
    assert refusal("teach", id="a", image=draw("on")[:60], text="on") == "invalid"
    assert refusal("teach", id="a", image=huge.getvalue(), text="on") == "too_large"
    assert refusal("teach", id="a", image=draw("on"), text=" ") == "invalid"
    assert refusal("teach", id="a", image=draw("on"), text="\x1b[2J") == "invalid"
    assert refusal("teach", id="a", image=draw("on"), text="on", colour="red") == "invalid"
    assert refusal("teach", id="a", image=draw("on"), text="on", unit="page") == "invalid"
    assert refusal("configure", id="a", settings={"engin": "svm"}) == "invalid"
    assert refusal("restore", id="a", name="none") == "not_found"
    assert hand not in ask("status")["hands"]
    assert ask("teach", id="a", image=draw("on"), text="on")["ok"]


def test_a_hand_is_created_by_its_first_entry_and_not_by_a_read(ask, draw, hand):
    reply = ask("read", image=draw("on"))
    assert (reply["text"], reply["confirmed"], reply["learned"]) == ("??", False, 0)
    assert hand not in ask("status")["hands"]
    ask("configure", settings={"engine": "svm", "preset": "default"})
    assert ask("status")["hands"][hand]["labels"] == 0


def test_hands_keep_their_labels_and_ids_apart(ask, draw, hand):
    first = ask("teach", id="a", image=draw("on"), text="on")
    second = ask("teach", id="a", hand=f"{hand}-ñ", image=draw("on"), text="no")
    assert second["seq"] == first["seq"] + 1
    assert ask("read", image=draw("on"))["text"] == "on"
    assert ask("read", hand=f"{hand}-ñ", image=draw("on"))["text"] == "no"


def test_a_taught_word_is_read_from_another_image(ask, draw):
    for variant, word in enumerate(["hand", "word", "draw"] * 3):
        seq = ask("teach", image=draw(word, variant), text=word)["seq"]
    reply = ask("read", image=draw("word", 20), after=seq)
    assert (reply["text"], reply["confirmed"], reply["learned"]) == ("word", False, seq)
    confidences = [alternative["confidence"] for alternative in reply["alternatives"]]
    assert confidences == sorted(confidences, reverse=True)
    assert [character["text"] for character in reply["characters"]] == list("word")
    width, height = Image.open(io.BytesIO(draw("word", 20))).size
    for x0, y0, x1, y1 in (character["box"] for character in reply["characters"]):
        assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height


def test_a_read_cannot_wait_for_an_entry_that_does_not_exist(refusal, draw):
    assert refusal("read", image=draw("on"), after=10**9) == "invalid"


def test_a_read_waits_for_the_lexicon_that_it_names(ask, refusal, draw):
    assert refusal("read", image=draw("on"), lexicon="mine") == "not_found"
    for variant, word in enumerate(["hand", "word"] * 2):
        ask("teach", image=draw(word, variant), text=word)
    ask("lexicon", name="mine", words=["ward", ""])
    assert ask("read", image=draw("word", 9), lexicon="mine", closed=True)["text"] == "ward"


def test_a_repeated_write_returns_its_first_reply_even_after_an_undo(ask, settled, draw):
    first = ask("teach", id="a", image=draw("on"), text="on")
    ask("undo", target="a")
    assert ask("teach", id="a", image=draw("on"), text="on") == first
    assert settled()["labels"] == 0


def test_a_repeated_read_is_read_afresh(ask, draw):
    assert ask("read", id="r", image=draw("on"))["text"] == "??"
    seq = ask("correct", target="r", text="on")["seq"]
    assert ask("read", id="r", image=draw("on"), after=seq)["text"] == "on"


def test_other_content_under_a_used_id_is_a_conflict(ask, refusal, draw):
    ask("teach", id="t", image=draw("on"), text="on")
    ask("read", id="r", image=draw("on"))
    assert refusal("teach", id="t", image=draw("on"), text="no") == "conflict"
    assert refusal("read", id="t", image=draw("on")) == "conflict"
    assert refusal("read", id="r", image=draw("no")) == "conflict"
    assert refusal("undo", id="r", target="t") == "conflict"


def test_boxes_are_in_the_pixels_of_the_image_after_exif_rotation(ask, draw):
    seq = ask("teach", image=draw("word"), text="word")["seq"]
    exif, turned = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(io.BytesIO(draw("word", 1))).rotate(90, expand=True).save(turned, "PNG", exif=exif)
    upright = ask("read", image=draw("word", 1), after=seq)["characters"]
    assert ask("read", image=turned.getvalue())["characters"] == upright != []


def test_a_read_goes_ahead_of_a_backlog(client, traps, draw):
    traps.arm("learn")
    client.teach(draw("on"), "on")
    traps.await_worker("learn")
    assert client.read(draw("no")).learned == 0
