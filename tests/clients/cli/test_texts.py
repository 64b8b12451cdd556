import pytest

pytestmark = pytest.mark.exact


def test_texts_are_added_listed_and_removed(copista, tmp_path):
    (tmp_path / "Año 1.txt").write_text("sal y\r\nvino", encoding="utf-16")
    (tmp_path / "letters.txt").write_text("salt")
    (tmp_path / "blank.txt").write_text("\n")
    assert "no text" in copista("text", "blank.txt", "Año 1.txt", "letters.txt", status=1).stderr
    assert copista("text").stdout == "Año-1\t3\nletters\t1\n"
    assert copista("text", "--remove", "letters").stdout == "Año-1\t3\n"


def test_two_files_never_share_a_name(copista):
    assert "rename" in copista("text", "a/1.txt", "b/1.txt", status=2).stderr
