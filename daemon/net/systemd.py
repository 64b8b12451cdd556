"""Telling systemd how the daemon is, by the protocol of sd_notify(3)."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable

FEEDS = 4
"""How often the watchdog is fed within its period."""

log = logging.getLogger(__name__)


def notify(state: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        try:
            path = "\0" + address[1:] if address.startswith("@") else address
            manager.sendto(state.encode(), socket.MSG_DONTWAIT, path)
        except OSError as error:
            log.warning("Cannot tell systemd %s: %s", state, error)


async def feed_watchdog(is_stuck: Callable[[], bool]) -> None:
    """Runs on the socket loop, so that a stuck loop starves the watchdog as well."""
    if not (microseconds := os.environ.get("WATCHDOG_USEC")):
        await asyncio.Event().wait()
        return
    while True:
        if not is_stuck():
            notify("WATCHDOG=1")
        await asyncio.sleep(int(microseconds) / 1e6 / FEEDS)
