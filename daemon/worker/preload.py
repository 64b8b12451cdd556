"""Loads the learner. The forkserver imports this once, so that its workers are born ready.

Only reading is compiled here. The kernels for teaching take longer, and no reading waits for them.
"""

import gc
import signal

from copista.proto import system

signal.signal(signal.SIGINT, signal.SIG_IGN)
with system.lasting_objects():
    from threadpoolctl import threadpool_limits

    from copista.daemon.worker.main import work  # noqa: F401
    from copista.daemon.worker.pages import cut_page
    from copista.learner.compiling import as_far_as_cached
    from copista.learner.hand import Hand, warm_up
    from copista.learner.settings import Settings
    from copista.proto.messages import Block, Region

threadpool_limits(1)  # Reading threads already fill the cores.
stripes = b"P5 64 32 255\n" + bytes(512 * [0, 255, 255, 255])
Hand(Settings(language="en")).read(stripes, "line")  # Finding the language would load them all.
cut_page(stripes, [Block([Region([(0, 0), (64, 32)])])], {}, None)
is_compiled = as_far_as_cached(warm_up)
system.release_memory()
gc.freeze()  # A collection would otherwise copy the pages that workers share.
