"""The laboratory's own details, set once for the station."""

import io
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import msgspec

from seedstation.common.authority import Duty, authorise, log_change
from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import write_atomically
from seedstation.common.wording import Message

FORMAT_VERSION = 1
FILE_NAME = "laboratory.json"
LOGO_PIXELS = 1200
LOGO_MEGAPIXELS = 80


class Paper(StrEnum):
    A4 = "A4"
    LETTER = "Letter"


@dataclass(frozen=True)
class Laboratory:
    name: str = ""
    address: str = ""
    contact: str = ""
    paper: Paper = Paper.A4
    logo: bytes | None = field(default=None, repr=False)  # an RGB PNG, from `read_logo`


@dataclass(frozen=True)
class _Stored:
    format_version: int
    laboratory: msgspec.Raw


def load_laboratory(home: Path) -> Laboratory:
    path = home / FILE_NAME
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
        refuse_newer(Message("newer.file", path=path), stored.format_version, FORMAT_VERSION)
        return msgspec.json.decode(stored.laboratory, type=Laboratory)
    except FileNotFoundError:
        return Laboratory()
    except ValueError as error:
        raise SeedStationError("laboratory.damaged", path=path) from error


def save_laboratory(home: Path, laboratory: Laboratory) -> None:
    by = authorise(Duty.SET_UP)
    stored = _Stored(FORMAT_VERSION, msgspec.Raw(msgspec.json.encode(laboratory)))
    write_atomically(home / FILE_NAME, msgspec.json.encode(stored))
    log_change(by, Message("staff.laboratory_set", name=laboratory.name))


def read_logo(path: Path) -> bytes:
    """Any picture as an upright PNG on white, without its metadata."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as opened:
            if opened.width * opened.height > LOGO_MEGAPIXELS * 10**6:
                raise SeedStationError("laboratory.logo_too_large", path=path, limit=LOGO_MEGAPIXELS)
            opened.thumbnail((LOGO_PIXELS, LOGO_PIXELS))
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SeedStationError("laboratory.logo_unreadable", path=path) from error
    page = Image.new("RGB", picture.size, "white")
    page.paste(picture, mask=picture)
    buffer = io.BytesIO()
    page.save(buffer, "PNG")
    return buffer.getvalue()
