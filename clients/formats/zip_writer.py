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
from copista.learner.imaging.files import first_page, orientation

METS = "http://www.loc.gov/METS/"
XLINK = "http://www.w3.org/1999/xlink"
MP_ENTRIES = 0xB002
"""The tag under which an MPO file lists its pictures."""


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    mets = etree.Element(f"{{{METS}}}mets", LABEL=legal(title), nsmap={None: METS, "xlink": XLINK})
    files = add(mets, "fileSec")
    groups = [add(files, "fileGrp", USE=use) for use in ("image", "transcription")]
    pages = add(add(mets, "structMap", TYPE="physical"), "div", TYPE="document")

    def add_folio(folio: VolumePage) -> None:
        image, stem = plain_scan(folio.image, folio.image_name), legal(folio.stem).replace("/", "_")
        while f"page/{stem}.xml" in archive.NameToInfo:  # Neither tool takes folders.
            stem += "_"
        is_png = image.startswith(b"\x89PNG")
        suffix, image_type = (".png", "image/png") if is_png else (".jpg", "image/jpeg")
        image_name, xml_name = stem + suffix, f"page/{stem}.xml"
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


def plain_scan(scan: bytes, name: str) -> bytes:
    """A scan as an upright JPEG or PNG of one picture. Only a turned JPEG loses any quality."""
    with opened(io.BytesIO(scan), name) as image:
        is_jpeg, file = image.format in ("JPEG", "MPO"), io.BytesIO()
        if orientation(image) != 1 or not (is_jpeg or image.format == "PNG"):
            first_page(image).save(file, "JPEG" if is_jpeg else "PNG", quality=95, subsampling=0)
            return file.getvalue()
        if image.format == "MPO":
            # A camera's further pictures follow the first, and an index of that name lists them.
            size = getattr(image, "mpinfo", {})[MP_ENTRIES][0]["Size"]
            return scan[:size].replace(b"MPF\0", b"\0\0\0\0", 1)
    return scan
