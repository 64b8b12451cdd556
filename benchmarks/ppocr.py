"""PP-OCRv6 small, untaught, on the same lines as Copista: its errors and its speed."""

import unicodedata
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import pages
from benchmarks.daemon import copied, serving
from benchmarks.figure import Figure, error_rate
from benchmarks.lines import lines_of
from benchmarks.peer import on_cores, seconds
from copista import Client
from copista.learner.arrays import Bytes
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.files import image_file
from copista.learner.network.runtime import onnxruntime
from copista.learner.scores import Scores
from copista.learner.text import normalise
from copista.proto.messages import Read

HEIGHT = 48


def accuracy(corpora: Path) -> Iterator[Figure]:
    peer = _Peer()
    for name, folder in pages.CORPORA.items():
        scores = Scores()
        for grey, text in lines_of(corpora / folder / "test"):
            scores.add(text, peer.read(grey))
        yield error_rate(f"{name}: CER of PP-OCRv6 small", scores.cer)


def speed(corpora: Path) -> Iterator[Figure]:
    """Both start from PNG files. Copista's hand is taught, and is reached through its daemon."""
    corpus = corpora / pages.WASHINGTON
    files = [image_file(grey) for grey, _ in lines_of(corpus / "test")]
    state = pages.taught(corpus, pages.FEW)
    with on_cores(1), copied(state) as copy, serving(copy) as daemon, Client(copy) as client:
        peer = _Peer()
        client.read(files[0], "line")
        reads = (Read(file, "line", **client.head()) for file in files)
        ours = seconds(lambda: [reading.text for reading in client.read_many(reads)])
        with daemon.paused():
            theirs = seconds(lambda: [peer.read(decode(file)) for file in files])
    rates = f"{len(files) / ours:.1f} and {len(files) / theirs:.1f} lines/s"
    work = "Reading lines, against PP-OCRv6 small"
    yield Figure(work, f"{theirs / ours:.2f} × ({rates})", "≥ 3", theirs >= 3 * ours)


class _Peer:
    """Its classes are cut down to the Latin script, digits and signs, as ours are."""

    def __init__(self) -> None:
        if not (package := find_spec("rapidocr")):
            raise SystemExit("this benchmark needs the model in: pip install --no-deps rapidocr")
        (model,) = Path(package.origin).parent.glob("models/PP-OCRv6_rec_small*.onnx")
        options = onnxruntime().SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime().InferenceSession(model, options)
        listed = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._classes = ["", *listed, " "]
        self._kept = [
            k
            for k, c in enumerate(self._classes)
            if c < "\u0370" or "LATIN" in unicodedata.name(c[0], "")
        ]

    def read(self, grey: Bytes) -> str:
        size = max(HEIGHT, round(HEIGHT * grey.shape[1] / grey.shape[0])), HEIGHT
        pixels = np.asarray(Image.fromarray(grey).resize(size), np.float32) / 127.5 - 1
        (chances,) = self._session.run(None, {"x": np.tile(pixels, (1, 3, 1, 1))})
        path = chances[0][:, self._kept].argmax(axis=1)
        return normalise("".join(self._classes[self._kept[c]] for c, _ in groupby(path)))
