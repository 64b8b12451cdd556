"""Read, correct, learn: the loop that a transcriber goes through, over the daemon's stream."""

from collections.abc import Iterable, Iterator

from copista.clients.client import Client, Event, Publisher, Subscriber
from copista.clients.demo.scribe import Scribe
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import Correct, Read

PATIENCE_SECONDS = 5.0


def transcribe(client: Client, words: Iterable[str]) -> Iterator[str]:
    """How the hand reads each word, newly written, before it is given the right text."""
    scribe, state = Scribe(font="greek"), client.folder.path
    topics = [wire.topic(kind, client.hand) for kind in ("transcription", "learned", "rejected")]
    with Subscriber(state, *topics) as events, Publisher(state) as stream:

        def outcome(message: Read | Correct) -> Event:
            stream.publish(message)
            while True:
                event = events.receive(PATIENCE_SECONDS)
                if event is None:
                    client.status()  # Raises if the daemon is gone, and not merely compiling.
                elif event["id"] == message.id:
                    return event

        for word in words:
            read = Read(scribe.write(word), source="synthetic scribe", **client.head())
            reading = outcome(read)
            if "error" in reading:
                raise Refused(**reading["error"])
            outcome(Correct(read.id, word, author="demo", **client.head()))
            yield reading["text"]
