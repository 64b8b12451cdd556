"""The figures of `status`, and the counts of events, for Prometheus."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from copista.daemon.handlers.router import Router
from copista.daemon.net.events import Events
from copista.daemon.net.stream import Stream
from copista.proto import messages, replies, wire
from copista.proto.errors import Unavailable

PATIENCE_SECONDS = 10.0
EVENTS = ("transcription", "revised", "learned", "rejected", "metrics", "drift")
GAUGES = {
    "labels": "Labels in force.",
    "pending": "Entries that are not yet applied, or 1 while a refit is owed.",
    "refit_failed": "1 if the refit that is owed keeps crashing or hanging.",
    "classes": "Characters that the hand knows.",
    "support_vectors": "Support vectors in the hand's model.",
    "rolling.word_accuracy": "Estimated share of recent words read rightly.",
    "rolling.character_error_rate": "Estimated character error rate of recent words.",
    "rolling.character_accuracy": "Estimated share of recent lone characters read rightly.",
    "rolling.words": "How many recent words the estimates cover.",
    "rolling.checked": "How many of those have a label.",
}


class Figures(Collector):
    def __init__(self, router: Router, events: Events, stream: Stream) -> None:
        self._router = router
        self._events = events
        self._stream = stream
        self._loop = asyncio.get_running_loop()

    def collect(self) -> list[Metric]:
        """Called in the HTTP server's thread; the figures belong to the socket loop."""
        return asyncio.run_coroutine_threadsafe(self._gather(), self._loop).result(PATIENCE_SECONDS)

    async def _gather(self) -> list[Metric]:
        status = await self._router.answer(messages.Status(v=1, id="metrics"), streamed=False)
        assert isinstance(status, replies.DaemonStatus)
        metrics: list[Metric] = []
        for field, meaning in GAUGES.items():
            gauge = GaugeMetricFamily(f"copista_{field.split('.')[-1]}", meaning, labels=["hand"])
            for name, hand in status.hands.items():
                value = attrgetter(field)(hand)
                gauge.add_metric([name], math.nan if value is None else float(value))
            metrics.append(gauge)
        events = CounterMetricFamily("copista_events", "Events sent.", labels=["type", "hand"])
        # A counter that appears with its first event hides that event from `rate` and `increase`.
        hands = {*status.hands, messages.DEFAULT_HAND}
        unseen = {wire.topic(kind, hand): 0 for hand in hands for kind in EVENTS}
        for topic, count in (unseen | self._events.counts).items():
            events.add_metric(topic.split("/")[:2], count)
        dropped, waiting = self._events.dropped, self._stream.weight
        return [
            *metrics,
            events,
            CounterMetricFamily("copista_stream_dropped", "Stream messages dropped.", dropped),
            GaugeMetricFamily("copista_stream_backlog_bytes", "Stream messages waiting.", waiting),
        ]


@contextmanager
def exporting(host: str, port: int, figures: Figures) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(figures)
    try:
        server, _ = start_http_server(port, host.strip("[]"), registry)
    except OSError as error:
        raise Unavailable(
            f"cannot listen on {host}:{port} ({error}); change [prometheus]"
        ) from error
    with server:
        try:
            yield
        finally:
            server.shutdown()
