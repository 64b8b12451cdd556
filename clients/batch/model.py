"""Fetching a hand's model from its daemon."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from copista.clients.client import Client
from copista.learner.version import learner_version
from copista.proto.errors import Refused

MODEL = "model.npz"
"""Its name in a checkpoint file."""


def fetch_model(client: Client) -> bytes:
    """The model with every label so far. A hand that has not changed needs no new checkpoint."""
    client.wait()
    last = client.status().hands[client.hand].learned
    with suppress(Refused):
        model = _download(client, f"checkpoint-{last}")
        with np.load(io.BytesIO(model), allow_pickle=False) as arrays:
            if str(arrays["version"]) == learner_version():
                return model
    receipt = client.checkpoint()
    client.wait(receipt.seq)
    assert receipt.name
    return _download(client, receipt.name)


def _download(client: Client, name: str) -> bytes:
    with TemporaryDirectory(prefix="copista-") as scratch:
        client.download(name, file := Path(scratch, "checkpoint"))
        with zipfile.ZipFile(file) as archive:
            if MODEL not in archive.namelist():
                raise Refused("storage", "the daemon could not save the model; check its disk")
            return archive.read(MODEL)
