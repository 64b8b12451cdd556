"""New images from old ones, for streams longer than a corpus."""

import io
from random import Random

from PIL import Image


def distort(file: bytes, random: Random) -> bytes:
    image = Image.open(io.BytesIO(file)).convert("L")
    size = [max(1, round(side * random.uniform(0.9, 1.1))) for side in image.size]
    turned = image.resize((size[0], size[1])).rotate(
        random.uniform(-2, 2), Image.Resampling.BILINEAR, expand=True, fillcolor=255
    )
    turned.save(copy := io.BytesIO(), "PNG", compress_level=1)
    return copy.getvalue()
