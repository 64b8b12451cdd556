"""A tiny source of printed pages, with a font and a text, in place of the listed ones."""

import io
import shutil
import subprocess
import textwrap

import pytest
from PIL import Image, ImageDraw, ImageFont

from pretraining import repositories

PROSE = (
    "The quick brown fox jumps over the lazy dog, and then he writes a letter to his brother "
    "about the weather and the price of corn. We have had no news from the town since the last "
    "boat came down the river, but we hope that all of you are well and that the harvest was good."
)
LINES = textwrap.wrap(PROSE, 30)
FONT = ImageFont.load_default(40)
PITCH, WIDTH = 80, 800

PAGES = {
    ("tests/pages", "letters"): LINES,
    ("tests/pages", "kept-apart-24"): LINES[:1],  # This name's checksum holds it out.
    ("tests/pages", "marked"): ["a ⟦struck⟧ word", "the 2^nd day", "a wrong label"],
    ("tests/lines", "minutes"): LINES[1:2],
}
PRINTED_AS = {"the 2^nd day": "the 2nd day", "a wrong label": "0123456789012"}


def page_files(texts):
    """A PAGE file, and an image of half the size that the file states."""
    image = Image.new("L", (WIDTH, PITCH * (len(texts) + 1)), 235)
    elements = []
    for row, text in enumerate(texts, 1):
        printed, y = PRINTED_AS.get(text, text), PITCH * row
        ImageDraw.Draw(image).text((40, y), printed, 20, FONT, "ls")
        left, right, top, bottom = 2 * 30, 2 * int(50 + FONT.getlength(printed)), y - 45, y + 20
        corners = f"{left},{2 * top} {right},{2 * top} {right},{2 * bottom} {left},{2 * bottom}"
        elements.append(
            f'<TextLine id="l{row}"><Coords points="{corners}"/>'
            f'<Baseline points="{left},{2 * y} {right},{2 * y}"/>'
            f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"
        )
    xml = (
        f'<PcGts><Page imageWidth="{2 * image.width}" imageHeight="{2 * image.height}">'
        f'<TextRegion id="r">{"".join(elements)}</TextRegion></Page></PcGts>'
    )
    image.save(file := io.BytesIO(), "PNG")
    return xml.encode(), file.getvalue()


def commit(folder, files):
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Add"]):
        subprocess.run(git + command, check=True, capture_output=True)


def write_lists(folder):
    def write(name, header, rows):
        lines = ["\t".join(row) for row in [header.split(), *rows]]
        (folder / name).write_text("\n".join(lines), encoding="utf-8")

    scripts = {"tests/pages": "cursive", "tests/lines": "Kurrent; one line to an image"}
    sources = [(repository, "HEAD", "eng", script) for repository, script in scripts.items()]
    write("sources.tsv", "repository commit language script", sources)
    pages = [(repository, group, f"{group}.xml", f"{group}.png") for repository, group in PAGES]
    write("pages.tsv", "repository group xml image", pages)
    write("fonts.tsv", "source commit path style", [("github:tests/pages", "HEAD", "a.ttf", "")])
    languages = ("eng", "fra", "spa", "por", "ita", "deu", "nld")
    texts = [("tests/pages", "HEAD", "prose.txt", language, "CC0") for language in languages]
    write("texts.tsv", "repository commit path language licence", texts)


@pytest.fixture(scope="session")
def cut_work(tmp_path_factory):
    from pretraining.pages import cut_pages

    folder = tmp_path_factory.mktemp("pretraining")
    files = {"tests/pages": {"a.ttf": FONT.font_bytes, "prose.txt": PROSE.encode()}}
    for (repository, group), texts in PAGES.items():
        names = f"{group}.xml", f"{group}.png"
        files.setdefault(repository, {}).update(zip(names, page_files(texts), strict=True))
    for repository, own in files.items():
        commit(folder / "clones" / repository, own)
    write_lists(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(repositories, "__file__", str(folder / "repositories.py"))
        cut_pages(folder / "clones", folder / "pages.db", workers=0)
    return folder


@pytest.fixture
def work(cut_work, tmp_path, monkeypatch):
    """A work folder whose pages are cut. The lists are read from it while the test runs."""
    import torch

    torch.set_num_threads(1)
    folder = shutil.copytree(cut_work, tmp_path / "work")
    monkeypatch.setattr(repositories, "__file__", str(folder / "repositories.py"))
    return folder
