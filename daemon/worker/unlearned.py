"""Which labels the model has not learned so far, which the journal is told as it changes."""

from copista.learner.hand import Hand
from copista.proto.errors import Error


class Unlearned:
    """Labels go by the names that they have in the hand: their images' digests, in hex."""

    def __init__(self, hand: Hand, journalled: dict[bytes, Error]) -> None:
        self._told = {image.hex(): error for image, error in journalled.items()}
        self._unsure: set[str] = set()
        self.skipped = {name: self._told[name] for name in self._told.keys() - hand.labels}
        """Those that the hand does not even hold, as when they crashed it."""

    def meet(self, name: str, *, has_error: bool) -> None:
        """A label is about to be the image's. Its row may differ from the one that was told of."""
        self.skipped.pop(name, None)
        if has_error or name in self._told:
            self._unsure.add(name)

    def now(self, hand: Hand) -> dict[str, Error]:
        aside = {name: Error("invalid", reason) for name, reason in hand.set_aside.items()}
        return aside | self.skipped

    def changes(self, hand: Hand) -> dict[bytes, Error | None]:
        """What the journal has yet to hear, by image."""
        told, self._told = self._told, self.now(hand)
        names = self._unsure | {name for name, _ in told.items() ^ self._told.items()}
        self._unsure = set()
        return {bytes.fromhex(name): self._told.get(name) for name in names}
