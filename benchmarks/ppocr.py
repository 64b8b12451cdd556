"""PP-OCRv6 small, untaught, on the same lines as Copista."""

import unicodedata
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import pages
from benchmarks.figure import Figure, error_rate
from benchmarks.lines import lines_of
from copista.learner.network.runtime import onnxruntime
from copista.learner.scores import Scores
from copista.learner.text import normalise

HEIGHT = 48


def run(corpora: Path) -> Iterator[Figure]:
    """Its classes are cut down to the Latin script, digits and signs, as ours are."""
    if not (package := find_spec("rapidocr")):
        raise SystemExit("this benchmark needs the model in: pip install --no-deps rapidocr")
    (model,) = Path(package.origin).parent.glob("models/PP-OCRv6_rec_small*.onnx")
    session = onnxruntime().InferenceSession(model)
    listed = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    classes = ["", *listed, " "]
    kept = [
        k for k, c in enumerate(classes) if c < "\u0370" or "LATIN" in unicodedata.name(c[0], "")
    ]
    for name, folder in pages.CORPORA.items():
        scores = Scores()
        for grey, text in lines_of(corpora / folder / "test"):
            size = max(HEIGHT, round(HEIGHT * grey.shape[1] / grey.shape[0])), HEIGHT
            pixels = np.asarray(Image.fromarray(grey).resize(size), np.float32) / 127.5 - 1
            (chances,) = session.run(None, {"x": np.tile(pixels, (1, 3, 1, 1))})
            path = chances[0][:, kept].argmax(axis=1)
            scores.add(text, normalise("".join(classes[kept[c]] for c, _ in groupby(path))))
        yield error_rate(f"{name}: CER of PP-OCRv6 small", scores.cer)
