import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copista.clients.formats.errors import BadFile
from copista.clients.formats.sheets import read_sheet
from copista.clients.inputs.samples import find_samples
from copista.clients.inputs.text import read_text


def rows(folder, text, encoding="utf-8"):
    path = folder / "labels.csv"
    path.write_bytes(text.encode(encoding))
    found = read_sheet(read_text(path), str(path))
    return [str(row) if isinstance(row, BadFile) else row.text for row in found]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "sheet",
    [
        "image\ttext\na.png\t007\nb.png\tNA\nc.png\taño",
        "image,text\r\na.png,007\r\n\r\n,\r\nb.png,NA\r\nc.png,an\u0303o\r\n",
        "image,text\ra.png,007\rb.png,NA\rc.png,año\r",
        "Folio 3, recto;;\n;;\nTEXT;note; Image \n007;;a.png\nNA;x, y;b.png\naño;;c.png\n",
        'sep=,\n"image","text"\n"a.png", "007"\n"b.png","NA"\n"c.png","año"\n',
        '"image"\t"text"\n"a.png"\t"007"\n"b.png"\t"NA"\n"c.png"\t"año"\n',
        'image,text,note\na.png,007,"two\nlines"\nb.png,NA\nimage,text,note\nc.png,año,\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, sheet, encoding):
    assert rows(tmp_path, sheet, encoding) == ["007", "NA", "año"]


def test_quotation_marks_typed_in_a_tsv_are_kept(tmp_path):
    labels = ['"', '"', '"Sir', 'said"', '"Amen"', '"No,"', "Letters,"]
    sheet = "image\ttext\n" + "".join(f"{n}.png\t{text}\n" for n, text in enumerate(labels))
    assert rows(tmp_path, sheet) == labels


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.text("a\"',;|0ſ", min_size=1, max_size=5), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, labels, separator, quoting):
    sheet = io.StringIO()
    writer = csv.writer(sheet, delimiter=separator, quoting=quoting)
    writer.writerows([("image", "text"), *((f"{n}.png", text) for n, text in enumerate(labels))])
    assert rows(tmp_path_factory.getbasetemp(), sheet.getvalue()) == labels


def test_a_bare_comma_in_a_label_is_reported_with_its_line(tmp_path):
    bad, good = rows(tmp_path, "Title\nimage,text\na.png,Letters,\nb.png,Orders\n")
    assert "line 3: more cells" in bad
    assert good == "Orders"


@pytest.mark.parametrize(
    ("sheet", "encoding", "cause"),
    [
        ("a.png,año\n", "utf-8", "no header"),
        ("image,text,Text\na.png,a,b\n", "utf-8", "two columns"),
        ("image,text\na.png,año\n", "cp1252", "save it as UTF-8"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_its_cause(tmp_path, sheet, encoding, cause):
    with pytest.raises(BadFile, match=cause):
        rows(tmp_path, sheet, encoding)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.sampled_from([b"image", b"text", b"a.png", b'"', b",", b";", b"\t", b"\r", b"\n", b" "])
        | st.binary(max_size=3),
        max_size=30,
    ),
    st.sampled_from([b"", b"image,text\n", b"\xef\xbb\xbfText\tImage\r\n"]),
)
def test_any_bytes_give_samples_or_messages_that_name_the_sheet(tmp_path_factory, pieces, header):
    folder = tmp_path_factory.getbasetemp() / "fuzzed"
    folder.mkdir(exist_ok=True)
    (folder / "a.png").touch()
    (folder / "labels.csv").write_bytes(header + b"".join(pieces))
    for found in find_samples([folder]):
        assert str(folder) in str(found) if isinstance(found, BadFile) else found.text.strip()
