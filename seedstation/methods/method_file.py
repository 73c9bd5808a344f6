"""The method file: a zip of JSON and plain arrays. It holds no pickle and no code."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
import numpy as np

from seedstation.arrays import Arrays
from seedstation.errors import SeedStationError, refuse_newer
from seedstation.methods.card import MethodCard

FORMAT_VERSION = 1
SUFFIX = ".method"
MAX_BYTES = 2 * 1024**3

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class _Header:
    format_version: int
    arrays: tuple[str, ...] = ()  # listed here since a zip's own directory has no checksum


@dataclass(frozen=True, eq=False)
class MethodFile:
    content: bytes = field(repr=False)
    sha256: str
    card: MethodCard
    settings_json: bytes = field(repr=False)
    arrays: Arrays = field(repr=False)

    def settings(self, form: type[Settings]) -> Settings:
        return msgspec.json.decode(self.settings_json, type=form)


def pack(card: MethodCard, settings: object, arrays: Arrays) -> MethodFile:
    """`settings` is any dataclass of plain values; it and `arrays` belong to the kind of method."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in (("format", _Header(FORMAT_VERSION, tuple(arrays))), ("card", card), ("settings", settings)):
            archive.writestr(f"{name}.json", msgspec.json.encode(value))
        for name, array in arrays.items():
            with archive.open(f"arrays/{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return unpack(buffer.getvalue())


def unpack(content: bytes) -> MethodFile:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            card = _read_card(archive)
            names = _header(archive).arrays
            arrays = {name: np.load(io.BytesIO(archive.read(f"arrays/{name}.npy"))) for name in names}
            return MethodFile(content, hashlib.sha256(content).hexdigest(), card, archive.read("settings.json"), arrays)
    except _DAMAGE as error:
        raise damaged() from error


def read_card(file: io.BufferedIOBase) -> MethodCard:
    """The card alone, without reading the model."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _read_card(archive)
    except _DAMAGE as error:
        raise damaged() from error


def damaged() -> SeedStationError:
    return SeedStationError("This is not a SeedStation method, or it is damaged.", "Copy the method file again.")


_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, MemoryError, OSError)


def _header(archive: zipfile.ZipFile) -> _Header:
    return msgspec.json.decode(archive.read("format.json"), type=_Header)


def _read_card(archive: zipfile.ZipFile) -> MethodCard:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise SeedStationError(f"The method is larger than the limit of {MAX_BYTES // 1024**3} GB.")
    refuse_newer("The method", _header(archive).format_version, FORMAT_VERSION)
    return msgspec.json.decode(archive.read("card.json"), type=MethodCard)
