"""What the learner refuses. Each message says what was wrong and what to do."""


class BadImage(ValueError):
    """The bytes are not an image that can be read."""


class ImageTooLarge(BadImage):
    """The image has more pixels than the caller allows."""


class Misfit(ValueError):
    """A label cannot be what its image shows, so it was not learned."""


class Unsupported(ValueError):
    """The hand's engine, or this installation, cannot do what was asked."""


class BadModel(ValueError):
    """A saved model cannot be used."""


class OtherVersion(BadModel):
    """A saved model is sound, but another version of the learner wrote it."""
