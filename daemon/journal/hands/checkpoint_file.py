"""A checkpoint as one file, which restores on any machine.

It is an uncompressed zip of `checkpoint.msgpack`, `images/DIGEST` and, usually, `model.npz`.
An image that was damaged is empty there, so that its label's text still travels.
"""

import shutil
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Annotated, Any

import msgspec

from copista.daemon.journal.hands import checkpoints, word_lists
from copista.daemon.journal.storage import images, model_files, written
from copista.daemon.journal.storage.entries import Effect, Manifest
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text import labels
from copista.daemon.journal.text.word_edits import Edit
from copista.proto import limits
from copista.proto.errors import Error, Refused
from copista.proto.messages import Caption, Fingerprint, Id, Name, Point, Unit

FORMAT = 1
CONTENTS = "checkpoint.msgpack"
MODEL = "model.npz"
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


def pack(folder: Path, manifest: Manifest, path: Path) -> None:
    """Write a checkpoint's file, with the record of what Copista has written so far."""
    with (
        closing(read_journal(folder)) as db,
        model_files.whole_file(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        held = [_portable(labels.load(db, key)) for key in manifest.labels]
        lexicons = word_lists.load_lists(db, manifest.lexicons)
        texts = word_lists.load_lists(db, manifest.texts)
        lines = manifest.removed, manifest.redrawn
        contents = _Contents(
            FORMAT, manifest.settings, lexicons, texts, held, *lines, written.every(db)
        )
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
        keys = [self._store(db, hand, seq, label) for label in self.contents.labels]
        lexicons = word_lists.store_lists(db, hand, self.contents.lexicons)
        texts = word_lists.store_lists(db, hand, self.contents.texts)
        lines = self.contents.removed, self.contents.redrawn
        manifest = Manifest(self.contents.settings, lexicons, texts, keys, self.model, *lines)
        written.add(db, self.contents.written)
        older = checkpoints.vacate(db, hand, name)
        checkpoints.name_checkpoint(db, hand, seq, name, manifest)
        return Effect([], name=name, previous=older)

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
            # The model knows its labels by their images' digests.
            fits = all(theirs == ours for theirs, ours in digests.items())
            model = _keep_model(folder, archive) if fits and MODEL in archive.namelist() else None
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError) as error:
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


def _keep_model(folder: Path, archive: zipfile.ZipFile) -> str:
    name = checkpoints.new_model_name()
    with (
        archive.open(MODEL) as source,
        model_files.whole_file(model_files.named_model(folder, name)) as copy,
    ):
        shutil.copyfileobj(source, copy)
    return name


def _member(image: bytes) -> str:
    return f"images/{image.hex()}"
