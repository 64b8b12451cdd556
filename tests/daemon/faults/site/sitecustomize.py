"""Breaks the learner in the workers of a daemon that has this folder on its PYTHONPATH.

A label or an image that ends in `raise`, `crash` or `hang` does that, and the label `slow` takes
time but no CPU. Where a file `armed-POINT` is in $TRAPS, the first worker at that point renames it
`sprung-POINT`, and stays while that exists.
"""

import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace


def trap(point, meanwhile=object):
    sprung = Path(os.environ["TRAPS"], f"sprung-{point}")
    try:
        sprung.with_name(f"armed-{point}").rename(sprung)
    except FileNotFoundError:
        return
    while sprung.exists():
        meanwhile()
        time.sleep(0.02)


def misbehave(content):
    if content.endswith(b"raise"):
        raise ZeroDivisionError
    if content.endswith(b"crash"):
        os.kill(os.getpid(), signal.SIGKILL)
    if content.endswith(b"hang"):
        time.sleep(3600)


def sabotage():
    if not (module := sys.modules.get("copista.learner.hand")):
        return
    hand, reader = module.Hand, module.Reader
    worker = sys.modules["copista.daemon.worker.main"]
    learn, save, load, tick = hand.learn, hand.save, hand.load, reader._tick
    read = worker._transcribe

    def learning(self, image, text, *rest, **named):
        if text == "slow":
            time.sleep(0.7)
            raise module.Misfit("this label only takes time")
        if text.endswith("foreseen"):  # Hits and misses, without the cost of learning.
            return SimpleNamespace(before=SimpleNamespace(text=text * (text == "foreseen")))
        trap("learn", lambda: tick(self._engine))
        lesson = learn(self, image, text, *rest, **named)
        misbehave(text.encode())  # By now the model has changed.
        return lesson

    def reading(writer, order):
        misbehave(order.read.image)
        return read(writer, order)

    def saving(self, file):
        save(self, file)
        trap("checkpoint")

    def loading(path):
        if path.parent.name == "named":
            trap("restore")
        return load(path)

    def ticking(self):
        if "training" in Path(sys._getframe(1).f_code.co_filename).parts:
            trap("refit")
        tick(self)

    hand.learn, hand.save, hand.load = learning, saving, loading
    reader._tick, worker._transcribe = ticking, reading


os.register_at_fork(after_in_child=sabotage)
