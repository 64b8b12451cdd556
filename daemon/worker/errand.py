"""A page's survey, in a process that ends with it and so gives its memory back."""

import asyncio
import socket
from contextlib import suppress

from msgspec.msgpack import decode, encode

from copista.daemon.refusing import refusing
from copista.daemon.survey import Survey, survey
from copista.daemon.worker.process import forkserver, start
from copista.proto.errors import Error, Refused
from copista.proto.messages import Block

SURVEY_SECONDS = 600.0

_Order = tuple[bytes, list[Block] | None, set[str], str | None]


async def run_survey(
    scan: bytes, blocks: list[Block] | None, known: set[str], name: str | None
) -> Survey:
    ours, theirs = socket.socketpair()
    process = forkserver.Process(target=_serve, args=(theirs,))
    loop, answer = asyncio.get_running_loop(), bytearray()
    ours.setblocking(False)
    with ours:
        await start(process, theirs)
        try:
            with suppress(ConnectionError):
                async with asyncio.timeout(SURVEY_SECONDS):
                    order = await asyncio.to_thread(encode, (scan, blocks, known, name))
                    await loop.sock_sendall(ours, order)
                    ours.shutdown(socket.SHUT_WR)
                    while chunk := await loop.sock_recv(ours, 1 << 20):
                        answer += chunk
            found, error = decode(answer, type=tuple[Survey | None, Error | None])
        except (TimeoutError, ValueError):
            raise Refused(
                "unsupported",
                "work on this page crashed, hung or ran out of memory; try a smaller scan",
            ) from None
        finally:
            if process.is_alive():
                process.kill()
    if error:
        raise Refused.of(error)
    assert found
    return found


def _serve(connection: socket.socket) -> None:
    with connection, connection.makefile("rb") as orders, suppress(ConnectionError):
        try:
            with refusing():
                answer = encode((survey(*decode(orders.read(), type=_Order)), None))
        except Refused as refusal:
            answer = encode((None, refusal.error))
        connection.sendall(answer)
