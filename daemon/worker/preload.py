"""Imported once by the forkserver, so that every worker is born with the learner compiled."""

import gc
import signal

from threadpoolctl import threadpool_limits

import copista.daemon.worker.main  # noqa: F401
from copista.learner.hand import warm_up

signal.signal(signal.SIGINT, signal.SIG_IGN)
threadpool_limits(1)  # Reading threads already fill the cores.
warm_up()
gc.freeze()  # A collection would otherwise copy the pages that workers share.
