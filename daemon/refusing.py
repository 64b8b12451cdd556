"""Whatever goes wrong with a message, its sender is owed an answer, and the daemon goes on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from copista.proto.errors import Error, Refused

OUT_OF_MEMORY = Error(
    "too_large", "the daemon ran out of memory on this; free some, or send a smaller image"
)

log = logging.getLogger(__name__)


@contextmanager
def refusing() -> Iterator[None]:
    """Turn any failure into a refusal."""
    try:
        yield
    except Refused:
        raise
    except MemoryError:
        raise Refused.of(OUT_OF_MEMORY) from None
    except OSError as error:
        raise Refused("storage", f"the state folder failed ({error}); check the disk") from None
    except Exception as error:
        log.exception("A message failed")
        raise Refused("unsupported", f"the daemon failed ({error!r}); see its log") from None
