import os
import subprocess
import sys
from pathlib import Path

from copista.learner.svm import lasvm

LESSONS = """
from copista.clients.demo.scribe import Scribe
from copista.learner.hand import Hand, warm_up
warm_up()
scribe, hand = Scribe(), Hand()
for word in ("word", "more", "salt", "wine"):
    hand.learn(scribe.write(word), word)
print(hand.read(scribe.write("worn")))
"""


def test_kernels_give_the_same_answers_freshly_compiled_and_from_the_cache(tmp_path):
    """In a new checkout this fills the usual cache, which the other tests then use."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if any(Path(lasvm.__file__).parent.glob("__pycache__/*.nbi")):
        environment["NUMBA_CACHE_DIR"] = str(tmp_path)
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", LESSONS], env=environment) for _ in range(2)
    )
    assert b"Transcription" in fresh
    assert fresh == cached
