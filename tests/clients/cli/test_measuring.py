import json
import re

WORDS = ["salt", "wine", "wool", "sail"]


def test_evaluate_scores_against_the_test_labels_and_keeps_nothing(run, written, tmp_path):
    train, test = written("train", WORDS * 5), written("test", WORDS)
    sheet = test / "labels.tsv"
    sheet.write_text(sheet.read_text().replace("wine", "wane"))
    scores = json.loads(run("evaluate", "--train", train, "--test", test, "--json").stdout)
    assert scores == {"wer": 1 / 4, "cer": 1 / 16, "train": 20, "test": 4}
    assert not (tmp_path / "state").exists()


def test_evaluate_names_an_unknown_engine(run):
    done = run("evaluate", "--train", ".", "--test", ".", "--engine", "abacus", status=1)
    assert "abacus" in done.stderr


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
