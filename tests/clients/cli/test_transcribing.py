import json

import pytest

pytestmark = pytest.mark.exact

WORDS = ["sand", "wine", "wood"]


def readings(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_taught_words_are_read_in_new_images(copista, written):
    taught = copista("teach", written("train", WORDS * 5))
    assert [line.split("\t")[2] for line in taught.stdout.splitlines()] == WORDS * 5
    folder = written("new", WORDS)
    assert [
        (each["source"], each["text"], each["confirmed"])
        for each in readings(copista("read", folder, "--json"))
    ] == [(str(folder / f"{number}.png"), word, False) for number, word in enumerate(WORDS)]


def test_a_closed_lexicon_allows_no_other_word(copista, written, tmp_path):
    copista("teach", written("train", WORDS * 3))
    (tmp_path / "lexicon.txt").write_text("\r\nwile\r\n\r\nslat\r\n")
    done = copista("read", written("new", ["wine"]), "--lexicon=lexicon.txt", "--closed", "--json")
    assert readings(done)[0]["text"] == "wile"


def test_a_correction_holds_until_it_is_undone(copista, written):
    folder = written("new", ["wine"])
    first = copista("read", folder)
    assert "no labels yet" in first.stderr
    label = copista("correct", first.stdout.split("\t")[0], "wiñe").stdout.strip()
    [corrected] = readings(copista("read", folder, "--json", LC_ALL="C", PYTHONUTF8="0"))
    assert (corrected["text"], corrected["confirmed"]) == ("wiñe", True)
    copista("undo", label)
    assert not readings(copista("read", folder, "--json"))[0]["confirmed"]


def test_confirming_labels_an_image_with_its_transcription(copista, written, client):
    copista("teach", written("train", WORDS))
    [reading] = readings(copista("read", written("new", ["wine"]), "--json"))
    copista("confirm", reading["id"], "--author", "Inés")
    [label] = client.get(reading["id"]).labels
    assert (label.text, label.author) == (reading["text"], "Inés")


def test_a_bad_file_is_named_and_the_rest_go_on(copista, written, hand):
    folder = written("train", WORDS)
    (folder / "0.png").write_bytes(b"no image")
    taught = copista("teach", folder, "nowhere", status=1)
    assert "0.png" in taught.stderr
    assert "nowhere" in taught.stderr
    status = json.loads(copista("status", "--json").stdout)["hands"][hand]
    assert (status["labels"], status["pending"]) == (2, 0)
    read = copista("read", folder, "lost.png", "--json", status=1)
    assert "0.png" in read.stderr
    assert "lost.png" in read.stderr
    assert [each["text"] for each in readings(read)] == WORDS[1:]


def test_an_unknown_id_is_an_error(copista):
    assert "f00d" in copista("correct", "f00d", "wine", status=1).stderr


def test_a_file_name_cannot_drive_the_terminal(copista, written):
    folder = written("\x1b[2J[bold]\x9b", ["wine"])
    plain = copista("read", folder, folder / "lost.png", status=1)
    for output in (plain.stdout, plain.stderr):
        assert "\\u001b[2J[bold]\\u009b" in output
    as_json = copista("read", folder, "--json")
    assert "\x9b" not in as_json.stdout
    assert readings(as_json)[0]["source"] == str(folder / "0.png")


def test_a_label_carries_the_login_name_unless_an_author_is_given(
    copista, written, client, monkeypatch
):
    monkeypatch.setenv("LOGNAME", "ines")
    copista("teach", written("mine", ["sand"]))
    copista("teach", written("hers", ["wine"]), "--author", "Ana")
    assert [label.author for label in client.labels()] == ["ines", "Ana"]
