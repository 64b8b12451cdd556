"""The typed client."""

from copista.clients.calls.assistance import AssistanceCalls
from copista.clients.calls.documents import DocumentCalls
from copista.clients.calls.hands import HandCalls
from copista.clients.calls.labels import LabelCalls


class Client(LabelCalls, DocumentCalls, HandCalls, AssistanceCalls):
    """One hand of a running daemon. Use a client from one thread at a time.

    A write returns once it is safe in the journal; `wait` returns once it is learned. A request
    raises `Refused` if the daemon declines it, and `Unavailable` after `timeout` seconds with no
    daemon. While there is one, it waits for as long as the work takes. A daemon that listens on
    TCP is reached with `endpoint` and the file `key`, in place of `state`.
    """
