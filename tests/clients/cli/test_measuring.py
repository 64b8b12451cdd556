import json
import re

import pytest

WORDS = ["salt", "wine", "wool", "sail"]


def test_evaluate_scores_against_the_test_labels_and_keeps_nothing(run, written, tmp_path):
    train, test = written("train", WORDS * 5), written("test", WORDS)
    sheet = test / "labels.tsv"
    sheet.write_text(sheet.read_text().replace("wine", "wane"))
    scores = json.loads(run("evaluate", "--train", train, "--test", test, "--json").stdout)
    assert [scores[key] for key in ("wer", "cer", "train", "test")] == [1 / 4, 1 / 16, 20, 4]
    assert (scores["seen"], scores["unseen"]) == ({"words": 3, "wer": 0}, {"words": 1, "wer": 1})
    assert scores["confusions"] == [{"label": "a", "read": "i", "count": 1}]
    assert [point["labels"] for point in scores["curve"]] == [1, 2, 5, 10, 20]
    assert scores["curve"][-1]["wer"] == 1 / 4
    assert not (tmp_path / "state").exists()


def test_evaluate_holds_out_pages_and_draws_the_curve(run, written, tmp_path):
    sheet = written("words", [*WORDS[:2] * 2, *WORDS[2:]]) / "labels.tsv"
    rows = zip(sheet.read_text().splitlines(), ["Page", *"112233"], strict=True)
    sheet.write_text("".join(f"{row}\t{page}\n" for row, page in rows))
    (tmp_path / "edition.txt").write_text("salt and wine")
    options = ("--plot", "curve.png", "--text", "edition.txt", "--language", "en")
    done = run("evaluate", "--train", sheet, *options)
    assert "3 of 3 pages" in done.stderr
    assert "on 6 images, after learning 4" in done.stdout
    assert "of 2 unseen words" in done.stdout
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_refuses_an_unknown_language_or_plot_format(run, written):
    words = written("words", WORDS)
    assert "klingon" in run("evaluate", "--train", words, "--language", "klingon", status=1).stderr
    assert ".svg" in run("evaluate", "--train", words, "--plot", "curve.doc", status=2).stderr


def test_evaluate_names_an_unknown_engine(run):
    done = run("evaluate", "--train", ".", "--test", ".", "--engine", "abacus", status=1)
    assert "abacus" in done.stderr


@pytest.mark.thorough
def test_the_demo_shows_accuracy_climbing_and_leaves_the_users_state_alone(run, tmp_path):
    shown = run("demo", "--words", 100).stdout
    first, _, _, last = map(int, re.findall(r"(\d+)%", shown))
    assert last > first
    assert "synthetic" in shown
    assert "copista teach" in shown
    assert not (tmp_path / "state").exists()


def test_the_demo_never_writes_into_a_hand_that_has_labels(copista, client, draw):
    client.teach(draw("salt"), "salt")
    assert "--hand" in copista("demo", status=1).stderr
