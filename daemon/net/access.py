"""Whom a key or a token belongs to. The list is read for each use, so a change acts at once."""

import logging

from copista.proto.errors import Refused
from copista.proto.keys import Keyring, Kind, Right

Holder = tuple[str | None, Right]
"""A name, and what its bearer may do."""

OWNER: Holder = (None, "administer")
"""Whoever reaches the folder's own sockets."""

log = logging.getLogger(__name__)


class NotAdmitted(Refused):
    """The key or token is at fault, and not the message."""


class Access:
    def __init__(self, keyring: Keyring, kind: Kind) -> None:
        self._keyring = keyring
        self._kind = kind
        self._fault = ""

    def holder(self, public: str) -> Holder:
        if not (holder := self.holders().get(public)):
            raise NotAdmitted(
                "forbidden",
                f"this {self._kind} is unknown or revoked; ask the daemon's owner for a new one",
            )
        return holder

    def holders(self) -> dict[str, Holder]:
        """By each key's public half, or each token's digest."""
        try:
            grants = self._keyring.grants()
        except OSError as error:
            if self._fault != str(error):
                self._fault = str(error)
                log.error("No %s is admitted: %s", self._kind, error)
            return {}
        return {
            grant.public: (name, grant.right)
            for name, grant in grants.items()
            if grant.kind == self._kind
        }
