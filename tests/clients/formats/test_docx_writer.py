import docx

from copista.clients.formats.docx_writer import writer
from copista.clients.formats.model import Block, Line, Page
from copista.clients.formats.volume import VolumePage


def test_each_page_is_proofed_in_its_own_language_or_not_at_all(tmp_path):
    page = Page((9, 9), (Block(lines=(Line(text="sal"),)),))
    with writer(tmp_path / "book.docx", "book") as add:
        for language in ("es", "la", None):
            add(VolumePage("1", "1.jpg", b"", page, b"", language=language))
    book = docx.Document(tmp_path / "book.docx")
    assert book.element.xpath("//w:lang/@w:val") == ["es-ES", "la-Latn"]
    assert book.paragraphs[-1].runs[0].font.no_proof
