"""A worker process: one thread that learns, and one for each core that read."""

import logging
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from copista.daemon.worker import link
from copista.daemon.worker.writer import Writer, explain
from copista.proto.messages import Read
from copista.proto.replies import Alternative, Character, Transcription

log = logging.getLogger(__name__)


def work(connection: socket.socket, folder: Path, hand: str) -> None:
    # Ctrl-C and systemd signal every process. The front then stops its workers in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sending = threading.Lock()

    def report(message: link.Report) -> None:
        with sending, suppress(ConnectionError):
            connection.sendall(link.frame(message))

    def learn() -> None:
        try:
            writer.run()
        except Exception:
            log.exception("The worker of hand %r failed", hand)
        finally:
            os._exit(0)

    def read(order: link.Transcribe) -> None:
        try:
            report(link.Transcribed(order.ticket, _transcribe(writer, order.read)))
        except Exception as error:  # One bad image must not end the other reads.
            report(link.Transcribed(order.ticket, error=explain(error)))

    writer = Writer(folder, hand, report)
    threading.Thread(target=learn, name="writer").start()
    readers = ThreadPoolExecutor(_usable_cores(), "reader")
    orders = connection.makefile("rb")
    try:
        while head := orders.read(link.LENGTH.size):
            match order := link.orders.decode(orders.read(*link.LENGTH.unpack(head))):
                case link.Transcribe():
                    readers.submit(read, order)
                case link.Follow():
                    writer.follow(order.seq)
                case link.Stop():
                    writer.stop()
    finally:
        os._exit(0)  # The front is gone, and a new daemon may already own the folder.


def _transcribe(writer: Writer, read: Read) -> Transcription:
    learned = writer.learned  # Taken first, so that it never claims more than the model held.
    result = writer.hand.read(
        read.image, read.unit, lexicon=read.lexicon, closed=read.closed, language=read.language
    )
    return Transcription(
        id=read.id,
        text=result.text,
        confidence=float(result.confidence),
        alternatives=[Alternative(a.text, float(a.confidence)) for a in result.alternatives],
        characters=[Character(c.text, float(c.confidence), c.box) for c in result.characters],
        learned=learned,
    )


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
