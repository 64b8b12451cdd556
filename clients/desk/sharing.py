"""Giving a hand away as a file, and beginning with someone else's."""

import tempfile
from pathlib import Path
from typing import Any

from copista.clients.client import Client


def export_hand(client: Client, licence: str | None, credit: str | None) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        client.export_hand(path := Path(folder, "hand"), licence=licence, credit=credit)
        return path.read_bytes()


def import_hand(client: Client, data: bytes) -> dict[str, Any]:
    """Returns what the file says of itself, and the checkpoint that reverses this, if any."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "hand")).write_bytes(data)
        receipt = client.import_hand(path)
    return {"start": client.start(), "checkpoint": receipt.previous}
