"""Re-reading, completion, search, the queue, suspects and the alphabet."""

import io
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest
from msgspec.structs import replace
from PIL import Image

from copista.daemon.journal.reading import sketches
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.supervisor.rereading import next_lines
from copista.proto.messages import Block, Group

WORDS = ["north", "stone", "horse", "other", "shore", "tenor"]


@pytest.fixture
def teach(client, draw):
    def taught(times=2):
        for variant in range(times):
            for word in WORDS:
                client.teach(draw(word, variant), word, source=f"{word}{variant}.png")
        client.settle()

    return taught


@pytest.fixture
def add_page(client, print_page):
    def added(*texts):
        scan, lines = print_page(*texts)
        layout = client.document(scan, [Block(lines)], source="page.png")
        return layout.document, [line.id for line in layout.blocks[0].lines]

    return added


def revision(receive, id, text):
    while (event := receive())["id"] != id or event["text"] != text:
        pass
    return event


def test_a_word_is_revised_and_its_correction_scored_against_that(
    client, listen, teach, draw, settled
):
    receive = listen("revised")
    read = client.read(draw("stone", 5), source="a.png", meta={"k": 1})
    teach()
    event = revision(receive, read.id, "stone")
    assert (event["source"], event["meta"], event["document"]) == ("a.png", {"k": 1}, None)
    assert set(event) - {"v", "type", "hand", "n", "epoch"} == {
        *("id", "document", "source", "meta", "previous", "text", "confidence", "confirmed"),
        *("alternatives", "characters", "words", "learned", "serial"),
    }
    replayed = list(client.transcriptions(revisions=True))
    assert [each["type"] for each in replayed[:2]] == ["transcription", "revised"]
    assert any(each.items() <= event.items() for each in replayed)
    assert len(list(client.transcriptions())) == 1
    assert client.get(read.id).text == "stone"
    client.correct(read.id, "stone")
    assert settled()["rolling"]["corrections"]["word_accuracy"] == 1


def test_a_revision_keeps_the_options_and_confirm_takes_what_was_shown(client, listen, teach, draw):
    teach()
    receive = listen("revised")
    client.lexicon("only", ["store"])
    read = client.read(draw("stone", 5), lexicon="only", closed=True)
    client.lexicon("only", ["shone"])
    assert revision(receive, read.id, "shone")["previous"] == read.text == "store"
    client.confirm(read.id)
    assert client.get(read.id).text == "store"


def test_unread_lines_are_read_and_confirmed_text_stays(client, listen, teach, add_page):
    teach()
    receive = listen("revised")
    document, (first, second) = add_page("north  shore", "other  horse")
    event = revision(receive, first, "north shore")
    assert event["document"] == document
    replayed = {each["serial"]: each for each in client.transcriptions(revisions=True)}
    assert replayed[event["serial"]].items() <= event.items()
    assert replayed[event["serial"]]["text"] == "north shore"
    client.correct(event["words"][0]["id"], "forth")
    client.correct(second, "otter horse")
    client.wait()
    _, (last,) = add_page("stone")
    while (event := receive())["id"] != last:
        assert event["id"] != first or event["text"].startswith("forth ")
    texts = [line.text for line in client.layout(document).blocks[0].lines]
    assert texts == ["forth shore", "otter horse"]


def test_a_completion_starts_with_its_prefix_and_leaves_nothing(client, teach, draw, ask, refusal):
    teach()
    reply = ask("read", id="typed", image=draw("stone", 5), prefix="sh")
    assert reply["text"].startswith("sh")
    assert refusal("get", target="typed") == "not_found"
    assert not list(client.transcriptions())
    line = client.read(draw("north  shore"), "line")
    assert client.complete("north ", target=line.id).text == "north shore"
    assert client.complete("sh", target=line.words[1].id).text == "shore"
    assert refusal("read", image=draw("on"), prefix="o", expect="on") == "invalid"
    assert refusal("read", image=b"junk", prefix="o") == "invalid"
    assert refusal("read", image=draw("on"), prefix="o" * 1001) == "too_large"


def test_search_covers_labels_reads_and_pages(client, teach, draw, add_page):
    teach()
    read = client.read(draw("horse", 7), source="read.png")
    document, lines = add_page("north  shore", "other  horse")
    hits = client.search("HORSE,")[:4]
    assert [hit.confidence for hit in hits] == sorted((h.confidence for h in hits), reverse=True)
    found = {hit.source: hit for hit in hits}
    assert set(found) == {"horse0.png", "horse1.png", "read.png", "page.png"}
    assert found["read.png"].id == read.id
    hit = found["page.png"]
    assert (hit.document, hit.line, hit.region, hit.text) == (document, 2, lines[1], "horse")
    assert hit.page_box[0] > 90 and hit.page_box[1] >= 80
    assert client.search("other horse")[0].id == lines[1]
    for hit in hits:
        client.correct(hit.id, "Hose")
        assert client.get(hit.id).text == "Hose"
    assert {hit.id for hit in client.search("hose") if hit.confirmed} == {hit.id for hit in hits}
    assert not {hit.id for hit in client.search("horse")} & {hit.id for hit in hits}
    assert len(client.search("hose", 2)) == 2


@pytest.mark.parametrize("hyphen", "-¬=")
def test_a_confirmed_word_that_is_divided_between_lines_is_found(client, teach, add_page, hyphen):
    teach()
    _, (first, _) = add_page("north  sho", "re  stone")
    client.read_region(first)
    client.correct(first, f"north sho{hyphen}")
    (hit,) = [hit for hit in client.search("shore") if hit.region]
    assert (hit.region, hit.text, hit.divided) == (first, f"sho{hyphen}", True)
    assert hit in client.search("s*re")


def test_search_names_the_words_of_each_match_and_pages_through_them(client, teach, add_page, ask):
    teach(1)
    _, (typed, read) = add_page("on  to  on  to", "on  to")
    client.read_region(typed)
    client.correct(typed, "o[r]n to on to")
    hits = client.search("on to")
    assert [hit.id for hit in hits] == [typed, typed, read]
    ids = [word.id for word in hits[0].words]
    assert [hit.matched for hit in hits[:2]] == [ids[:2], ids[2:]]
    assert client.search("on to", 1, offset=1) == hits[1:2]
    assert client.search("on to", least=0.95) == hits[:2]
    assert [hit["id"] for hit in ask("search", query="on to", unconfirmed=True)["hits"]] == [read]
    assert len(client.search("orn")) == 1
    client.correct(hits[2].matched[0], "in")
    assert len(client.search("on to")) == 2
    assert "[" not in [letter.text for letter in client.alphabet()]


def test_search_finds_the_text_that_came_with_a_page(client, print_page):
    scan, (line,) = print_page("north  shore")
    layout = client.document(scan, [Block([replace(line, text="forth Shore")])])
    (hit,) = client.search("shore")
    assert (hit.text, hit.confidence, hit.confirmed) == ("Shore", 1, False)
    client.correct(hit.id, "store")
    assert (client.search("shore"), client.search("forth")[0].document) == ([], layout.document)


def test_a_line_whose_trace_is_damaged_is_read_again(client, daemon, teach, add_page):
    teach()
    _, (line,) = add_page("north  thorn")
    (hit,) = client.search("thorn")
    with closing(sqlite3.connect(daemon.state / "journal.sqlite")) as db, db:
        where = (client.hand, line)
        (trace,) = db.execute("SELECT trace FROM traces WHERE hand=? AND id=?", where).fetchone()
        flipped = trace[:-1] + bytes([trace[-1] ^ 1])
        db.execute("UPDATE traces SET trace = ? WHERE hand=? AND id=?", (flipped, *where))
    assert client.search("thorn") == [hit]


def test_a_search_indexes_a_large_hand_and_finds_a_page_that_comes_later(
    client, daemon, teach, add_page
):
    teach()
    pairs = list(permutations(WORDS, 2))[: sketches.FEWEST]
    pages = [add_page(*pair)[0] for pair in pairs]
    having = [page for page, pair in zip(pages, pairs, strict=True) if "tenor" in pair]
    assert [hit.document for hit in client.search("tenor") if hit.document] == having
    with closing(sqlite3.connect(daemon.state / "journal.sqlite")) as db:
        assert sketches.due(db, client.hand) == []
    later, _ = add_page("tenor")
    assert [hit.document for hit in client.search("tenor") if hit.document] == [*having, later]


def test_a_discarded_page_is_not_found_and_a_renamed_hand_keeps_its_words(
    client, teach, add_page, hand
):
    teach()
    document, (_, line) = add_page("short", "thorn")
    label = client.correct(line, "shorn")
    client.rename(f"{hand}-new")
    client.wait()
    assert client.search("shorn")[0].document == document
    client.discard(document)
    assert client.search("short") == client.search("shorn") == []
    assert label.id not in {each.label for each in client.suspects()}
    add_page("short", "thorn")
    assert client.search("shorn")[0].document == document


def test_the_queue_holds_each_unconfirmed_image_once(client, draw):
    assert client.queue() == client.search("on") == client.suspects() == client.alphabet() == []
    reads = [client.read(draw(word)) for word in ["north", "north", "stone", "horse"]]
    client.correct(reads[2].id, "stone")
    assert {hit.id for hit in client.queue()} == {reads[1].id, reads[3].id}


def test_a_wrong_label_is_the_first_suspect(client, teach, draw):
    wrong = client.teach(draw("stone", 5), "horse", source="wrong.png")
    teach()
    first = client.suspects()[0]
    assert (first.label, first.source, first.text) == (wrong.id, "wrong.png", "horse")
    assert first.reading == "stone"


def test_suspects_are_only_disputed_labels_as_they_were_given(client, teach, add_page):
    teach()
    assert client.suspects() == []
    _, (line,) = add_page("north  shore")
    client.correct(client.read_region(line).words[0].id, "forth")
    client.settle()
    (suspect,) = client.suspects()
    assert (suspect.text, suspect.given) == ("forth shore", "forth \ufffd")


def test_the_alphabet_counts_letters_and_cuts_samples(client, teach):
    teach()
    letters = client.alphabet(2)
    text = "".join(WORDS * 2)
    assert {each.text: each.count for each in letters} == {s: text.count(s) for s in text}
    for letter in letters:
        widths = [Image.open(io.BytesIO(sample.image)).width for sample in letter.samples]
        assert len(widths) == 2 and max(widths) < 50


def test_a_correction_rereads_its_own_page_and_leaves_another_until_that_is_needed(
    client, listen, teach, add_page
):
    teach(6)
    (far, (distant,)), (_, (near, taught)) = add_page("word"), add_page("wood", "draw")
    before = client.read_region(distant).text
    client.read_region(near)
    receive = listen("revised")
    client.correct(taught, "draw")
    revision(receive, near, "wood")
    assert client.get(distant).text == before
    assert client.layout(far, current=True).blocks[0].lines[0].text == "word" != before


def test_the_lines_after_a_correction_are_read_again_first(client, listen, add_page):
    document, lines = add_page(*("o" * length for length in range(1, 11)))
    client.correct(lines[5], "x" * 6)
    client.settle()
    client.layout(document, current=True)
    receive = listen("revised")
    client.correct(lines[4], "o" * 5)
    assert receive()["id"] in lines[6:]


def test_the_next_lines_are_the_unconfirmed_ones_in_reading_order(daemon, client, add_page):
    document, lines = add_page(*("o" * length for length in range(1, 9)))
    client.regroup(document, [Group(lines[4:]), Group(lines[:4])])
    client.correct(lines[0], "o")
    with closing(read_journal(daemon.state)) as db:
        assert next_lines(db, client.hand, lines[6]) == [*lines[6:], *lines[1:3]]


def test_a_word_keeps_its_id_and_what_was_answered_when_its_line_is_read_otherwise(
    client, teach, add_page, listen
):
    document, (line,) = add_page("north  shore")
    north, shore = client.layout(document, current=True).blocks[0].lines[0].words
    assert client.get(shore.id).text == shore.text == "?????"
    client.shown({shore.id: shore.text})
    receive = listen("revised")
    teach()
    assert [word["id"] for word in revision(receive, line, "north shore")["words"]] == [
        north.id,
        shore.id,
    ]
    assert (client.get(shore.id).text, client.get(shore.id).answered) == ("shore", "?????")
    client.shown({shore.id: "shore"})
    assert client.get(shore.id).answered == "shore"
    client.correct(north.id, "forth")
    assert client.get(line).text == "forth shore"


def test_one_label_does_not_have_a_young_hand_read_a_whole_volume_again(
    client, add_page, listen, draw
):
    receive = listen("revised")
    for letter in "abde":  # The next refit is at the eighth.
        client.teach(draw(letter, 0), letter)
    client.settle()
    client.layout(add_page("bed")[0], current=True)
    lines = [add_page("o" * length)[1][0] for length in range(2, 12)]
    first = [client.read_region(line).text for line in lines]
    asked = client.read(draw("o", 1))
    client.teach(draw("o", 0), "o")
    revision(receive, asked.id, "o")
    _, (unread,) = add_page("boo")
    revision(receive, unread, "boo")
    assert [client.get(line).text for line in lines] == first
    client.teach(draw("c", 0), "c")
    revision(receive, lines[0], "oo")
