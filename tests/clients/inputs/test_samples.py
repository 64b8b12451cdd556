import io

import pytest
from PIL import Image

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.samples import Sample, find_samples
from copista.clients.inputs.scans import find_images, load_pages
from copista.clients.inputs.text import read_lexicon


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def found(folder, files, **options):
    lay_out(folder, files)
    return [
        (item.text, item.unit) if isinstance(item, Sample) else str(item)
        for item in find_samples([folder], **options)
    ]


def test_a_sheet_finds_its_images_as_windows_and_macos_spell_them(tmp_path):
    sheet = "image,text\ncrops\\A.png,one\naño.png,two  words\n"
    files = {"Labels.CSV": sheet, "crops/a.PNG": "", "an\u0303o.png": ""}
    assert found(tmp_path, files) == [("one", "word"), ("two words", "line")]


def test_a_bad_row_is_named_and_the_rest_go_on(tmp_path):
    sheet = "image\ttext\nlost.png\ta\nb.png\t\nb.png\tb\n"
    lost, empty, good = found(tmp_path, {"labels.tsv": sheet, "b.png": ""}, characters=True)
    assert "line 2: there is no image 'lost.png'" in lost
    assert "line 3: the text for b.png is empty" in empty
    assert good == ("b", "character")


def test_ground_truth_files_label_the_images_beside_them(tmp_path):
    files = {"10.JPG": "", "10.gt.txt": "\ufeffb\r\n", "2.bin.png": "", "2.gt.txt": "a line\n"}
    files |= {"._2.png": "", "30.png": "", "40.gt.txt": "c"}
    line, word, unlabelled, orphan = found(tmp_path, files)
    assert (line, word) == (("a line", "line"), ("b", "word"))
    assert "30.png: no label" in unlabelled
    assert "40.gt.txt: no image" in orphan


def test_a_sub_folder_names_its_character(tmp_path):
    files = {"n\u0303/1.png": "", "q\u0303/1.png": "", "U+002F/1.png": ""}
    assert set(found(tmp_path, files)) == {(text, "character") for text in ("ñ", "q\u0303", "/")}


def test_a_numbered_page_folder_with_labels_is_not_a_character(tmp_path):
    assert found(tmp_path, {"1/a.png": "", "1/a.gt.txt": "Sir"}) == [("Sir", "word")]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.png": "", "b.png": ""}, "no labels found"),
        ({"labels.tsv": "", "labels.csv": ""}, "name the one to use"),
    ],
)
def test_a_folder_without_one_set_of_labels_gets_one_message(tmp_path, files, cause):
    [message] = found(tmp_path, files)
    assert cause in message


def test_images_are_found_below_a_folder_once_despite_a_link_loop(tmp_path):
    lay_out(tmp_path, {"p/10.TIF": "", "p/9.png": "", "p/notes.txt": ""})
    (tmp_path / "p/up").symlink_to(tmp_path)
    assert [path.name for path in find_images([tmp_path])] == ["9.png", "10.TIF"]


def test_each_page_of_a_tiff_is_loaded_and_cannot_share_one_label(tmp_path):
    path = tmp_path / "book.tif"
    Image.new("1", (8, 4)).save(path, save_all=True, append_images=[Image.new("I;16", (6, 5))])
    sizes = {name: Image.open(io.BytesIO(page)).size for name, page in load_pages(path).items()}
    assert sizes == {f"{path}#1": (8, 4), f"{path}#2": (6, 5)}
    with pytest.raises(BadFile, match="several pages"):
        Sample(path, "a", "word").load()


def test_a_lexicon_ignores_blank_lines_and_repeats(tmp_path):
    lay_out(tmp_path, {"words.txt": "\ufeffan\u0303o\r\n\r\n Sir\u200e \r\naño"})
    assert read_lexicon(tmp_path / "words.txt") == ["año", "Sir"]


def test_editorial_marks_stay_in_a_label_unless_they_are_all_of_it(tmp_path):
    text = "to be [illegible] <del>not</del> ex-"
    assert found(tmp_path, {"a.png": "", "a.gt.txt": text}) == [(text, "line")]
    assert "all editorial marks" in str(found(tmp_path, {"a.gt.txt": "⟦to⟧ [...]"}))


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("\u200eOrders\u200f", "Orders"),
        ("Or\xadders\u200b, \u202a\u202c \ufeffex\xad", "Orders, ex-"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("\x1b[32mOrders\x1b[0m\0", "Orders"),
        ("\u200dor \u200c", "or"),
    ],
)
def test_characters_with_no_ink_go_unless_they_shape_a_letter(tmp_path, typed, label):
    files = {"labels.tsv": f"image\ttext\na.png\t{typed}\n", "a.png": ""}
    assert found(tmp_path, files)[0][0] == label
