"""Writes the files beside it from synthetic ink. Run it with release 74c0221 installed."""

import gzip
import io
from pathlib import Path

from copista import Hand
from copista.clients.demo.scribe import Scribe
from copista.learner.settings import Settings

ENGINES = {"default": {}, "thesis": {"preset": "thesis"}, "som-elman": {"engine": "som-elman"}}

for name, chosen in ENGINES.items():
    scribe, hand = Scribe(1, jitter=0.5), Hand(Settings(C=3.0, **chosen))
    for number, word in enumerate(["ship", "horse", "ship", "wine", "horse"]):
        hand.learn(scribe.write(word), word.replace("sh", "ſh"), label=f"{word}-{number}")
    hand.forget("wine-3")
    hand.set_lexicon("mine", ["horse"])
    hand.set_text("letters", "the men are on the road")
    hand.save(file := io.BytesIO())
    Path(__file__).with_name(f"{name}.npz.gz").write_bytes(gzip.compress(file.getvalue(), mtime=0))
