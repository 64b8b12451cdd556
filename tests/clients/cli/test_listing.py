"""What `pages list` and `status` say of pages and hands."""

import json

import pytest

from copista.proto.messages import Block

pytestmark = pytest.mark.exact


@pytest.fixture
def listing(run, daemon, hand):
    return lambda *options: run("pages", "list", "--state", daemon.state, "--hand", hand, *options)


def test_pages_are_listed_with_their_scribes_and_the_page_to_correct(client, listing, print_page):
    texts = {"a": ["on", "no"], "b": ["me"], "c": ["we"], "d": ["dear", "men"]}
    pages = {}
    for name, page in texts.items():
        indent = " " * 28 if name in "bd" else ""
        scan, lines = print_page(*(indent + line for line in page))
        pages[name] = client.document(scan, [Block(lines)], source=f"{name}.png")
    client.wait(client.correct(pages["a"].given[0], "on").seq)
    client.layout(pages["d"].document, current=True)
    rows = map(json.loads, listing("--json").stdout.splitlines())
    assert [(row["language"], row["scribe"], row["taught"]) for row in rows] == [
        ("en", 1, True),
        ("fr", 2, False),
        ("fr", 1, True),
        ("en", 2, False),
    ]
    said = listing().stderr
    assert "Scribe 1 (2 pages, from a) is taught." in said
    assert "Scribe 2 (2 pages, from b) is untaught; correct d to teach it." in said


def test_a_page_with_half_of_its_lines_missed_is_half_wrong(client, listing, print_page):
    scan, lines = print_page("dear sir", "men are", "to horse", "send salt")
    client.layout(client.document(scan, [Block(lines[::2])]).document, current=True)
    row = json.loads(listing("--json").stdout)
    assert row["cer"] == pytest.approx(0.5, abs=0.1)
    assert row["reasons"] == ["few lines for its ink"]


def test_a_refit_that_keeps_crashing_fails_commands_but_loses_no_work(copista, written, traps):
    (traps.folder / "broken-refit").touch()
    assert "refit keeps crashing" in copista("teach", written("taught", ["on"]), status=1).stderr
    assert "refit keeps crashing" in copista("status").stderr
    assert "Wrote 1 label" in copista("export", "--out", "labels", status=1).stderr
