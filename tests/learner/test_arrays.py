import os
import subprocess
import sys

LESSONS = """
from copista import Hand
from copista.clients.demo.scribe import Scribe
scribe, hand = Scribe(), Hand()
for word in ("word", "more", "salt", "wine"):
    hand.learn(scribe.write(word), word)
print(hand.read(scribe.write("worn")))
"""


def test_kernels_give_the_same_answers_freshly_compiled_and_from_the_cache(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", LESSONS], env=environment) for _ in range(2)
    )
    assert b"Transcription" in fresh
    assert fresh == cached
