"""Asking a library's server for files, one at a time and no faster than it allows."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from itertools import count
from time import sleep

import httpx
from socksio import SOCKSError

from copista.clients.formats.errors import BadFile

PAUSES = (1.0, 4.0, 15.0)
"""Seconds before each further try, unless the server asks for more."""
QUOTA_PAUSES = (5.0, 20.0, 60.0, 120.0)
"""The same after 429, Too Many Requests. They outlast a quota that is counted by the minute."""
LONGEST_PAUSE = 300.0
FIRST_INTERVAL, LONGEST_INTERVAL = 3.0, 30.0
"""Seconds between images once the server has answered 429. Each further 429 doubles them."""
EASING = 0.95
"""What each image multiplies that interval by."""
TIMEOUT_SECONDS = 60.0
BUSY = (408, 429, 502, 503, 504)


class Unanswered(BadFile):
    """The server is away or busy, so it is no use asking it for something else."""


class Denied(BadFile):
    """The server wants a login, or does not give this file out."""


class Failed(BadFile):
    """The server keeps failing at this file, as some do at their largest images."""


class Downloader:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        self._interval = 0.0

    def image(self, address: str, limit: int) -> bytes:
        """Libraries ration their images, so these are spaced out once there have been too many."""
        if self._interval:
            sleep(self._interval)
            self._interval *= EASING
        return self.get(address, limit)

    def get(self, address: str, limit: int) -> bytes:
        """httpx speaks only HTTP, so no address or redirect can name a file on this machine."""
        for tried in count():
            try:
                with self._http.stream("GET", address) as response:
                    if response.is_success:
                        return _body(response, limit)
                status, asked = response.status_code, _asked_pause(response)
                cause = f"the server answers {status} {response.reason_phrase}"
            except (httpx.UnsupportedProtocol, httpx.InvalidURL, UnicodeError):
                raise BadFile(f"{address}: not an http or https address") from None
            except (httpx.RequestError, SOCKSError) as error:
                status, asked = 0, 0.0
                cause = f"no whole answer came ({error or type(error).__name__})"
            if status not in (0, 500, *BUSY):
                raise (Denied if status in (401, 403) else BadFile)(f"{address}: {cause}")
            if status == 429:
                self._interval = min(max(2 * self._interval, FIRST_INTERVAL), LONGEST_INTERVAL)
            pauses = QUOTA_PAUSES if status == 429 else PAUSES
            if tried >= len(pauses) or asked > LONGEST_PAUSE:
                break
            sleep(max(pauses[tried], asked))
        raise (Failed if status == 500 else Unanswered)(f"{address}: {cause}; run this again later")


@contextmanager
def downloader() -> Iterator[Downloader]:
    """It goes through the proxy that the environment names."""
    for name, value in os.environ.items():
        # GNOME names a SOCKS proxy so, and httpx does not know the scheme.
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks", "socks5", 1)
    headers = {"User-Agent": f"Copista/{version('copista')}"}
    try:
        http = httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True)
    except (ValueError, httpx.InvalidURL):
        raise BadFile(
            "ALL_PROXY, HTTP_PROXY or HTTPS_PROXY names a proxy that cannot be used; "
            "give it as http://HOST:PORT or socks5://HOST:PORT"
        ) from None
    with http:
        yield Downloader(http)


def _body(response: httpx.Response, limit: int) -> bytes:
    body, declared = bytearray(), int(response.headers.get("Content-Length", 0))
    for chunk in response.iter_bytes():
        body += chunk
        if max(len(body), declared) > limit:
            raise BadFile(f"{response.url}: larger than the limit of {limit:,} bytes")
    return bytes(body)


def _asked_pause(response: httpx.Response) -> float:
    """The header has a number of seconds, or a date."""
    retry_after = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]+", retry_after):
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0.0
