import json

import pytest

pytestmark = pytest.mark.exact


def test_search_queue_and_suspects_name_their_files(copista, written):
    taught = written("taught", ["river", "stone", "river", "stone"])
    unread = written("unread", ["stone"])
    copista("teach", taught)
    copista("read", unread)
    hits = [json.loads(line) for line in copista("search", "Stone!", "--json").stdout.splitlines()]
    paths = [taught / "1.png", taught / "3.png", unread / "0.png"]
    assert [hit["source"] for hit in hits] == list(map(str, paths))
    assert copista("queue").stdout.split("\t")[:2] == [hits[2]["id"], str(paths[2])]
    copista("correct", hits[2]["id"], "river")
    assert copista("queue").stdout == ""
    assert str(paths[2]) in copista("suspects").stdout


def test_search_says_when_its_count_may_have_left_hits_out(copista, written):
    copista("teach", written("taught", ["stone", "river", "stone"]))
    cut, whole = (copista("search", "stone", "--count", count) for count in ("1", "2500"))
    assert len(cut.stdout.splitlines()) == 1 and "raise --count" in cut.stderr
    assert len(whole.stdout.splitlines()) == 2 and "--count" not in whole.stderr


def test_search_takes_a_list_of_names_and_a_least_confidence(copista, written, tmp_path):
    copista("teach", written("taught", ["river", "stone"]))
    copista("read", written("unread", ["rivers"]))
    (names := tmp_path / "names.txt").write_text("\ufeffSt*ne\r\n\r\nNobody\r\nrivers\r\n")
    listed = copista("search", "--list", names)
    assert [row.split("\t")[3:] for row in listed.stdout.splitlines()] == [
        ["stone", "St*ne"],
        ["rivers", "rivers"],
    ]
    assert "nothing like 'Nobody'" in listed.stderr
    sure = copista("search", "--list", names, "--least", "0.95", "--json").stdout
    assert json.loads(sure)["query"] == "St*ne"
