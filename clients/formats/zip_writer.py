"""A volume as an archive of scans, PAGE and METS, for Transkribus and eScriptorium."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lxml import etree

from copista.clients.formats import tree
from copista.clients.formats.images import opened
from copista.clients.formats.tree import add, legal
from copista.clients.formats.volume import Add, VolumePage
from copista.clients.formats.writing import with_image
from copista.learner.imaging.files import first_page

METS = "http://www.loc.gov/METS/"
XLINK = "http://www.w3.org/1999/xlink"
TYPES = {"JPEG": "image/jpeg", "PNG": "image/png"}
"""The formats of image that both tools take."""


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    mets = etree.Element(f"{{{METS}}}mets", LABEL=legal(title), nsmap={None: METS, "xlink": XLINK})
    files = add(mets, "fileSec")
    groups = [add(files, "fileGrp", USE=use) for use in ("image", "transcription")]
    pages = add(add(mets, "structMap", TYPE="physical"), "div", TYPE="document")

    def add_folio(folio: VolumePage) -> None:
        image_name, image_type, image = _scan(folio)
        xml_name = f"page/{legal(folio.stem)}.xml"
        archive.writestr(image_name, image, zipfile.ZIP_STORED)
        archive.writestr(xml_name, with_image(folio.xml, image_name))
        page = add(pages, "div", TYPE="page", ORDER=str(len(pages) + 1))
        stored = ((image_name, image_type), (xml_name, "application/xml"))
        for group, (name, type) in zip(groups, stored, strict=True):
            file = add(group, "file", ID=f"{group.get('USE')}{len(pages)}", MIMETYPE=type)
            place = add(file, "FLocat", LOCTYPE="OTHER", OTHERLOCTYPE="FILE")
            place.set(f"{{{XLINK}}}href", name)
            add(page, "fptr", FILEID=file.get("ID"))

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        yield add_folio
        etree.indent(mets)
        archive.writestr("mets.xml", tree.serialise(mets))


def _scan(folio: VolumePage) -> tuple[str, str, bytes]:
    """A page's image with its name and type. One that is converted keeps its pixels."""
    with opened(io.BytesIO(folio.image), folio.image_name) as image:
        format = "JPEG" if image.format == "MPO" else image.format
        if format in TYPES:
            suffix = ".jpg" if format == "JPEG" else ".png"
            return legal(folio.stem) + suffix, TYPES[format], folio.image
        first_page(image).save(file := io.BytesIO(), "PNG")
    return f"{legal(folio.stem)}.png", TYPES["PNG"], file.getvalue()
