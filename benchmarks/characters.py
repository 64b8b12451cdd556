"""Reading words after lone characters from the stream, after one page of words, and after both."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import labels, samples, score, serving, teach
from benchmarks.figure import Figure, error_rate
from benchmarks.ten_pages import LANGUAGE
from copista import Client
from copista.clients.client import Publisher, Subscriber
from copista.clients.inputs.samples import Sample
from copista.proto import wire

PAGE = "273-"
"""The page after the three that the characters were cut from."""
PATIENCE_SECONDS = 300


def run(corpora: Path) -> Iterator[Figure]:
    washington = corpora / "washington"
    test = samples(washington / "words/test")
    page = [each for each in samples(washington / "words/train") if each.path.name.startswith(PAGE)]
    with serving() as daemon, Client(daemon.state) as mixed, Client(daemon.state, "page") as words:
        _publish(mixed, samples(washington / "characters", characters=True))
        characters_alone = score(mixed, test).wer
        yield error_rate("Characters alone: WER", characters_alone, 0.25)
        with_language = score(mixed, test, language=LANGUAGE).wer
        yield error_rate(f"Characters alone: WER, with `{LANGUAGE}`", with_language)
        closed = score(mixed, test, washington / "lexicon.txt")
        yield error_rate("Characters alone: WER, closed lexicon", closed.wer, 0.11)

        teach(words, page)
        page_alone = score(words, test).wer
        yield error_rate("One page alone: WER", page_alone)

        teach(mixed, page)
        both, best = score(mixed, test).wer, min(characters_alone, page_alone)
        yield Figure("Characters, then the page: WER", f"{both:.1%}", f"< {best:.1%}", both < best)


def _publish(client: Client, lessons: list[Sample]) -> None:
    """Put labels on the stream, and return when each has had its outcome."""
    state = client.folder.path
    topics = [wire.topic(kind, client.hand) for kind in ("learned", "rejected")]
    with Subscriber(state, *topics) as events, Publisher(state) as stream:
        awaited = set()
        for label in labels(client, lessons):
            stream.publish(label)
            awaited.add(label.id)
        while awaited:
            if not (event := events.receive(PATIENCE_SECONDS)):
                raise RuntimeError(f"{len(awaited)} labels on the stream had no outcome")
            awaited.discard(event["id"])
    client.settle()
