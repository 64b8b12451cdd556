import io

import pytest
from PIL import Image

from copista.clients.demo.scribe import Scribe


def test_a_seed_repeats_its_writing_but_no_word_is_written_twice_alike():
    one, other = Scribe(3), Scribe(3)
    first = one.write("ship")
    assert first == other.write("ship")
    assert first != one.write("ship")


def test_a_line_is_wider_than_a_word_which_is_wider_than_a_character():
    images = [Image.open(io.BytesIO(Scribe().write(text))) for text in ("a", "sail", "a sail ho")]
    assert images[0].width < images[1].width < images[2].width
    darkest, brightest = images[0].getextrema()
    assert darkest < 100 < 200 < brightest


@pytest.mark.parametrize(("text", "cause"), [("año", "ñ"), (" ", "something to write")])
def test_text_that_the_font_lacks_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        Scribe().write(text)
