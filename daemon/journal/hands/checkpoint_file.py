"""A checkpoint as one file, which restores on any machine.

It is an uncompressed zip of `checkpoint.msgpack`, `images/DIGEST`, `pages/NUMBER` and, usually,
`model.npz`. A page there is its lines and its XML, without its scan.
An image that was damaged is empty there, so that its label's text still travels.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Annotated, Any

import msgspec

from copista.daemon.journal.hands import checkpoints, starts, volume, word_lists
from copista.daemon.journal.storage import file_texts, images, model_files, written
from copista.daemon.journal.storage.entries import Effect, Manifest, VolumePlace
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text import labels, page_versions
from copista.daemon.journal.text.word_edits import Edit
from copista.proto import limits
from copista.proto.errors import Error, Refused
from copista.proto.files import whole_file
from copista.proto.messages import Caption, Fingerprint, Id, Name, Point, Unit
from copista.proto.replies import Facts

FORMAT = 1
CONTENTS = "checkpoint.msgpack"
MODEL = "model.npz"
START = "start.hand"
_PACKED = ("error", "outline", "edit")
"""The fields of a label that the journal holds as msgpack."""


class _Format(msgspec.Struct):
    format: int


class _Label(msgspec.Struct):
    id: Id
    image: bytes
    text: Annotated[str, msgspec.Meta(max_length=3 * limits.TEXT_CHARACTERS)]  # NFC can triple it.
    unit: Unit
    author: Caption | None
    time: Annotated[float, msgspec.Meta(ge=0)]
    error: Error | None = None
    document: Id | None = None
    outline: Annotated[list[Point], msgspec.Meta(min_length=3)] | None = None
    edit: Edit | None = None
    origin: labels.Origin = "correct"

    def __post_init__(self) -> None:
        if (self.document is None) != (self.outline is None):
            raise ValueError("a label has only one of `document` and `outline`")


class _Contents(_Format):
    settings: dict[str, Any]
    lexicons: dict[Name, list[str]]
    texts: dict[Name, list[str]]
    labels: list[_Label]
    removed: dict[Id, Id | None] = {}
    redrawn: list[Id] = []
    written: list[Fingerprint] = []
    """What Copista wrote for unknown scans."""
    written_by_scan: dict[Fingerprint, list[Fingerprint]] = {}
    pages: dict[Id, bool] | None = None
    """Whether each page was held, and so has a member, or had been removed."""
    places: list[VolumePlace] = []
    start: Facts | None = None
    """Of the imported hand that it began with, whose file is then a member."""


def pack(folder: Path, hand: str, manifest: Manifest, path: Path) -> None:
    """Write a checkpoint's file, with the record of what the hand has written so far."""
    with (
        closing(read_journal(folder)) as db,
        whole_file(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        db.execute("BEGIN")
        held = [_portable(labels.load(db, key)) for key in manifest.labels]
        lexicons = word_lists.load_lists(db, manifest.lexicons)
        texts = word_lists.load_lists(db, manifest.texts)
        lines = manifest.removed, manifest.redrawn
        wrote, pages = written.by_scan(db, hand), manifest.pages
        contents = _Contents(
            *(FORMAT, manifest.settings, lexicons, texts, held, *lines, wrote.pop("", []), wrote),
            pages=None if pages is None else {id: bool(changed) for id, changed in pages.items()},
            places=manifest.places,
            start=starts.facts(db, manifest.start) if manifest.start else None,
        )
        if manifest.start:
            archive.writestr(zipfile.ZipInfo(START), starts.load(db, manifest.start))
        for number, (document, changed) in enumerate((pages or {}).items()):
            if changed:
                version = msgspec.msgpack.encode(page_versions.load(db, hand, document, changed))
                archive.writestr(zipfile.ZipInfo(f"pages/{number}"), version)
        archive.writestr(zipfile.ZipInfo(CONTENTS), msgspec.msgpack.encode(contents))
        for image in dict.fromkeys(label.image for label in held):
            archive.writestr(zipfile.ZipInfo(_member(image)), images.salvage(db, image))
        if manifest.model and (model := model_files.named_model(folder, manifest.model)).exists():
            with (
                model.open("rb") as source,
                archive.open(zipfile.ZipInfo(MODEL), "w", force_zip64=True) as copy,
            ):
                shutil.copyfileobj(source, copy)


@dataclass
class CheckpointFile:
    """A checkpoint file that has passed every check."""

    path: Path
    contents: _Contents
    digests: dict[bytes, bytes]
    """Each image's digest here, by its digest in the file: JPEG decoders can differ."""
    model: str | None

    def admit(self, hand: str, name: str, db: Connection, seq: int) -> Effect:
        """Store it as a checkpoint, and put nothing in force."""
        with zipfile.ZipFile(self.path) as archive:
            for theirs, ours in self.digests.items():
                images.store(db, ours, archive.read(_member(theirs)), keep=True)
            for document, version in _pages(archive, self.contents):
                page_versions.keep(db, hand, document, seq, version, scan=None)
            facts = self.contents.start
            start = starts.store(db, hand, facts, archive.read(START)) if facts else None
        keys = [self._store(db, hand, seq, label) for label in self.contents.labels]
        lexicons = word_lists.store_lists(db, hand, self.contents.lexicons)
        texts = word_lists.store_lists(db, hand, self.contents.texts)
        lines = self.contents.removed, self.contents.redrawn
        manifest = Manifest(
            self.contents.settings, lexicons, texts, keys, self.model, *lines, start=start
        )
        if self.contents.pages is None:
            file_texts.take_in(db, hand, labels_from=seq)
        else:
            pages = {id: seq * is_held for id, is_held in self.contents.pages.items()}
            places = self._places(db, hand, seq)
            manifest = msgspec.structs.replace(manifest, pages=pages, places=places)
        for scan, wrote in {"": self.contents.written, **self.contents.written_by_scan}.items():
            written.add(db, hand, scan, wrote)
        older = checkpoints.vacate(db, hand, name)
        checkpoints.name_checkpoint(db, hand, seq, name, manifest)
        return Effect([], name=name, previous=older)

    def _places(self, db: Connection, hand: str, seq: int) -> list[VolumePlace]:
        """A place that is not this hand's own gets a new id, since its own may be taken."""
        own = {(place.id, place.document) for place in volume.places(db, hand)}
        return [
            place
            if (place.id, place.document) in own
            else msgspec.structs.replace(place, id=f"place-{seq}-{number}")
            for number, place in enumerate(self.contents.places)
        ]

    def _store(self, db: Connection, hand: str, seq: int, theirs: _Label) -> int:
        fields = msgspec.structs.asdict(theirs)
        fields |= {name: msgspec.msgpack.encode(fields[name]) for name in _PACKED if fields[name]}
        text = theirs.text and labels.clean(theirs.text)
        label = labels.Label(**fields)._replace(image=self.digests[theirs.image], text=text)
        for (key,) in db.execute(
            "SELECT key FROM labels WHERE hand = ? AND id = ?", (hand, label.id)
        ):
            ours = labels.load(db, key)
            if ours._replace(error=label.error, origin=label.origin, sender=None) == label:
                return int(key)
        return labels.insert(db, hand, seq, label)


def unpack(folder: Path, path: Path) -> CheckpointFile:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            compressed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
            if compressed or sum(member.file_size for member in members) > path.stat().st_size:
                raise zipfile.BadZipFile("it was compressed, which Copista never does")
            contents = _contents(archive.read(CONTENTS))
            digests = {
                image: images.identify(data) if (data := archive.read(_member(image))) else image
                for image in dict.fromkeys(label.image for label in contents.labels)
            }
            for _, version in _pages(archive, contents):
                zlib.decompressobj().decompress(version.xml or b"", limits.MESSAGE_BYTES)
            if contents.start:
                archive.read(START)
            # The model knows its labels by their images' digests.
            fits = all(theirs == ours for theirs, ours in digests.items())
            model = _keep_model(folder, archive) if fits and MODEL in archive.namelist() else None
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError, zlib.error) as error:
        raise Refused(
            "invalid", f"not a Copista checkpoint, or a damaged one ({error!s:.200}); copy it again"
        ) from None
    return CheckpointFile(path, contents, digests, model)


def _portable(label: labels.Label) -> _Label:
    fields = label._asdict()
    unpacked = {name: msgspec.msgpack.decode(fields[name]) for name in _PACKED if fields[name]}
    return msgspec.convert(fields | unpacked, _Label)


def _contents(packed: bytes) -> _Contents:
    found = msgspec.msgpack.decode(packed, type=_Format).format
    if found != FORMAT:
        raise Refused("unsupported", f"the checkpoint has format {found}; upgrade Copista")
    contents = msgspec.msgpack.decode(packed, type=_Contents)
    checkpoints.check_settings(contents.settings)
    word_lists.check_texts(contents.texts.values())
    return contents


def _pages(
    archive: zipfile.ZipFile, contents: _Contents
) -> Iterator[tuple[str, page_versions.Version]]:
    for number, (document, is_held) in enumerate((contents.pages or {}).items()):
        if is_held:
            packed = archive.read(f"pages/{number}")
            yield document, msgspec.msgpack.decode(packed, type=page_versions.Version)


def _keep_model(folder: Path, archive: zipfile.ZipFile) -> str:
    name = checkpoints.new_model_name()
    (path := model_files.named_model(folder, name)).parent.mkdir(parents=True, exist_ok=True)
    with archive.open(MODEL) as source, whole_file(path) as draft, draft.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return name


def _member(image: bytes) -> str:
    return f"images/{image.hex()}"
