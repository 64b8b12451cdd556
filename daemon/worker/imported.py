"""Checking the file of a hand that is imported, in a process of its own."""

import msgspec

from copista.proto.errors import Refused
from copista.proto.replies import Facts


def facts_of(file: bytes) -> Facts:
    from copista.learner import start_file  # The front never loads numba.
    from copista.learner.errors import BadModel

    try:
        facts, _ = start_file.unpack(file)
    except BadModel as error:
        raise Refused("invalid", str(error)) from None
    return msgspec.convert(facts, Facts, from_attributes=True)
