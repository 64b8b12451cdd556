"""Workers on a Dask cluster. They need Copista, but no access to the user's files."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from distributed import Client, Worker, WorkerPlugin, get_worker

from copista.clients.formats.model import Page
from copista.clients.workflows.transcribe.job import Job, Reading
from copista.clients.workflows.transcribe.workers import LazyReader, Workers


class _Delivery(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts."""

    def __init__(self, job: Job) -> None:
        self.name = f"copista-{secrets.token_hex(8)}"
        self._job = job

    def setup(self, worker: Worker) -> None:
        self.reader = LazyReader(self._job)


def _read(name: str, image: bytes, page: Page | None) -> Reading:
    delivery = get_worker().plugins[name]
    assert isinstance(delivery, _Delivery)
    return delivery.reader.read(image, page)


@contextmanager
def cluster_workers(job: Job, scheduler: str) -> Iterator[Workers]:
    delivery = _Delivery(job)
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    with client:
        client.register_plugin(delivery)
        try:
            submit = partial(client.get_executor(pure=False).submit, _read, delivery.name)
            yield Workers(submit, lambda: sum(client.nthreads().values()))
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(delivery.name)
