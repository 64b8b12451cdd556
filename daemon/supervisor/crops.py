"""The journal stores no image of a region until it has a label, so others are cut when needed."""

from copista.daemon.journal import images, targets
from copista.daemon.journal.committer import Committer
from copista.daemon.supervisor.processes import run_apart
from copista.daemon.worker.pages import cut_again


async def provide(journal: Committer, hand: str, id: str, *, page: bool) -> None:
    """Have a target's image at hand and, if it must be cut, with `page` its neighbours' too."""
    if missing := await journal.run(targets.uncut, hand, id, page):
        await journal.run(images.cache, await run_apart(cut_again, journal.folder, hand, missing))
