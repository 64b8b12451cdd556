"""A worker process: one thread that learns, one that refits, and one for each core that read."""

import logging
import os
import socket
import sqlite3
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from copista.daemon.journal.storage.checksums import Damaged
from copista.daemon.worker import assistance, link
from copista.daemon.worker.learning import Learning, explain
from copista.learner import results
from copista.learner.compiling import is_compiling
from copista.proto import system
from copista.proto.replies import Alternative, Character, Transcription, Word

BACKLOG = 6
"""With this many reads waiting for each core, answers leave in batches; with fewer, at once."""

log = logging.getLogger(__name__)


def work(connection: socket.socket, charge: link.Charge) -> None:
    outbox, cores = link.Outbox(connection), system.cores()
    report = outbox.send

    def learn() -> None:
        try:
            learning.run()
            readers.shutdown()
            report(link.Finished())
        except MemoryError:  # It may pass, so it counts as a crash, which is tried again.
            log.exception("The worker of hand %r ran out of memory", charge.hand)
        except (sqlite3.Error, OSError):
            log.exception("The worker of hand %r cannot use the state folder", charge.hand)
            report(link.Begun(None))  # No label is to blame.
        except Damaged as damage:
            report(link.Warned(damage.message))
            report(link.Begun(None))
        except Exception as error:
            report(link.Raised(explain(error)))
        finally:
            # The front then ends this process. On Windows, an exit could lose the last reports.
            with suppress(OSError):
                connection.shutdown(socket.SHUT_WR)

    def read(order: link.Transcribe | link.Ask) -> None:
        waiting.discard(order.ticket)
        reading[order.ticket] = time.monotonic()
        try:
            if isinstance(order, link.Ask):
                findings = assistance.answer(charge.folder, learning.hand, order.question)
                answer = link.Transcribed(order.ticket, findings=findings)
            else:
                answer = _transcribe(learning, order)
            (outbox.hold if len(waiting) >= BACKLOG * cores else report)(answer)
        except Exception as error:  # One bad image must not end the other reads.
            report(link.Transcribed(order.ticket, error=explain(error)))
        finally:
            del reading[order.ticket]

    def pulse() -> None:
        before = None
        while True:
            time.sleep(link.PULSE_SECONDS)
            now, overdue = learning.progress, time.monotonic() - charge.hang_seconds
            is_learning_well = now is None or now != before
            is_reading_well = all(began > overdue for began in reading.copy().values())
            if (is_learning_well and is_reading_well) or is_compiling():
                report(link.Pulse())
            before = now

    report(link.Pulse())  # From here on, silence is a hang.
    learning = Learning(charge, report)
    readers = ThreadPoolExecutor(cores, "reader")
    waiting: set[int] = set()
    reading: dict[int, float] = {}  # When each read under way began.
    threading.Thread(target=learn, name="learning").start()
    threading.Thread(target=pulse, name="pulse").start()
    orders = connection.makefile("rb")
    try:
        while head := orders.read(link.LENGTH.size):
            match order := link.orders.decode(orders.read(*link.LENGTH.unpack(head))):
                case link.Transcribe() | link.Ask():
                    waiting.add(order.ticket)
                    readers.submit(read, order)
                case link.Export():
                    learning.export(order)
                case link.Follow():
                    learning.follow(order.seq)
                case link.Refit():
                    learning.refit()
                case link.Stop():
                    learning.stop()
    finally:
        os._exit(0)  # The front is gone, and a new daemon may already own the folder.


def _transcribe(learning: Learning, order: link.Transcribe) -> link.Transcribed:
    learned = learning.learned  # Taken first, so that it never claims more than the model held.
    read, sent = order.read, order.pixels
    image = np.frombuffer(sent.data, np.uint8).reshape(-1, sent.width) if sent else read.image
    assert image is not None
    result = learning.hand.read(
        image,
        read.unit,
        lexicon=read.lexicon,
        closed=read.closed,
        language=read.language,
        expect=read.expect,
        prefix=read.prefix,
        page=order.page,
    )
    transcription = Transcription(
        id=read.id,
        text=result.text,
        confidence=float(result.confidence),
        alternatives=_alternatives(result.alternatives),
        characters=[Character(c.text, float(c.confidence), c.box) for c in result.characters],
        words=[
            Word(
                id="",  # The journal names it.
                text=word.text,
                confidence=float(word.confidence),
                box=word.box,
                alternatives=_alternatives(word.alternatives),
            )
            for word in result.words
        ],
        learned=learned,
    )
    return link.Transcribed(order.ticket, transcription, trace=result.trace)


def _alternatives(found: Iterable[results.Alternative]) -> list[Alternative]:
    return [Alternative(each.text, float(each.confidence)) for each in found]
