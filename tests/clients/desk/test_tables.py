"""A register's rules, as a person mends them on the scan."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from copista.proto.messages import Block, Region
from tests.clients.desk.gestures import answer, click_word, confirmed, drag, give, press, saved

WORDS = [["name", "age", "town"], ["anne", "ten", "york"], ["mary", "six", "hull"]]


@pytest.fixture
def add_register(client, draw):
    """Its words are 300 pixels apart, in rows of 100. Each is a line, and none is in a cell."""

    def added(left):
        scan, lines = Image.new("L", (900, 400), 255), []
        for row, words in enumerate(WORDS):
            for column, word in enumerate(words):
                x, y = left + 300 * column, 50 + 100 * row
                scan.paste(Image.open(io.BytesIO(draw(word))), (x, y))
                lines.append(Region([(x, y), (x + 140, y + 64)], key=word))
        scan.save(file := io.BytesIO(), "PNG")
        return client.document(file.getvalue(), [Block(lines)]).document

    return added


def test_a_table_is_made_mended_undone_and_passed_on(page, client, add_register):
    def cells(document):
        saved(page)
        blocks = client.layout(document).blocks
        return {block.cell: " ".join(line.key for line in block.lines) for block in blocks}

    def click(tool, point):
        page.click(f"button[data-ruling={tool}]")
        drag(page, point, point)
        saved(page)

    first, second = add_register(40), add_register(70)
    expect(page.locator("#lines #editor:not(.whole) #field")).to_be_focused()
    page.click("#table")
    click("column", (260, 130))
    assert [cells(first)[1, column] for column in (0, 1)] == ["anne", "ten york"]
    drag(page, (260, 180), (560, 180))
    assert [cells(first)[1, column] for column in (0, 1)] == ["anne ten", "york"]
    click("column", (260, 130))
    grid = {(r, c): word for r, words in enumerate(WORDS) for c, word in enumerate(words)}
    assert cells(first) == grid
    expect(page.locator("#lines .cell")).to_have_count(9)
    click_word(page, 4, 0)
    give(page, "ten")

    click("unrule", (100, 232))
    assert (cells(first)[1, 0], len(cells(first))) == ("anne mary", 6)
    press(page, "Control+z")
    assert cells(first) == grid
    press(page, "Control+y")
    saved(page)
    click("row", (100, 232))
    assert cells(first) == grid

    answer(page, "#pass-columns", "1")
    expect(page.locator("#notices")).to_contain_text("Gave the columns to 1 page")
    assert cells(second) == grid
    client.discard(second)
    assert confirmed(client, 4) == ["ten"]
