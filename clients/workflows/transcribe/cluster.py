"""Workers on a Dask cluster. They need Copista, but no access to the user's files."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from distributed import Client, Worker, WorkerPlugin

from copista.clients.workflows.transcribe.job import Job
from copista.clients.workflows.transcribe.workers import Workers, drop_job, read_page, take_job


class _Delivery(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to one that joins or restarts."""

    def __init__(self, job: Job) -> None:
        self.name = f"copista-{secrets.token_hex(8)}"
        self.job = job

    def setup(self, worker: Worker) -> None:
        take_job(self.name, self.job)

    def teardown(self, worker: Worker) -> None:
        drop_job(self.name)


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
            submit = partial(client.get_executor(pure=False).submit, read_page, delivery.name)
            yield Workers(submit, lambda: max(1, sum(client.nthreads().values())))
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(delivery.name)
