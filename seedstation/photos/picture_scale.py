"""How many pixels make a millimetre: from a scanner's resolution, a coin, or a line of known length."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from PIL import ExifTags

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.photos.decoding import Picture
from seedstation.photos.outlines import Point

MM_PER_INCH = 25.4
TAG = ExifTags.Base
CAMERA_TAGS = (TAG.ExposureTime, TAG.FNumber, TAG.FocalLength, TAG.ISOSpeedRatings, TAG.LensModel)
SCANNER_NAMES = re.compile(r"scan|perfection|expression|\blide\b|silverfast|naps2|twain|\bx?sane\b", re.IGNORECASE)
SCANNING_APPS = re.compile(r"camscanner|photoscan|adobe scan|genius scan|scanner pro", re.IGNORECASE)  # on phones
SCANNED_SOURCES = (1, 2, b"\x01", b"\x02")  # EXIF FileSource: a film or a flatbed scanner
SCANNERS_ONLY = (400, 600, 800, 1200, 1600, 2400, 3200, 4800, 6400)  # dpi that cameras and screens do not claim
SCANNERS_TOO = (100, 150, 200, 240, 300, 360)
BEDS_MM = ((210, 297), (216, 297), (216, 279.4))  # A4, a flatbed's whole glass, US Letter
SHORTEST_LINE = 10  # pixels


class Origin(StrEnum):
    SCANNER = "scanner"
    RESOLUTION = "resolution"  # as someone typed it
    COIN = "coin"
    LINE = "line"


@dataclass(frozen=True, slots=True)
class Scale:
    pixels_per_mm: float
    origin: Origin

    @property
    def statement(self) -> Message:
        return Message("seeds.scale", pixels=self.pixels_per_mm, origin=self.origin)


def positive(value: float) -> float:
    if not 0 < value < math.inf:
        raise SeedStationError("tray.scale_not_positive", value=value)
    return value


def resolution_scale(dpi: float) -> Scale:
    return Scale(positive(dpi) / MM_PER_INCH, Origin.RESOLUTION)


def line_scale(start: Point, end: Point, millimetres: float) -> Scale:
    if not SHORTEST_LINE <= math.dist(start, end) < math.inf:
        raise SeedStationError("tray.line_too_short")
    return Scale(math.dist(start, end) / positive(millimetres), Origin.LINE)


def scanner_scale(picture: Picture) -> Scale | None:
    """Only where something shows that a scanner stated the resolution. A camera's is a mere number."""
    names = " ".join(str(picture.tags.get(tag, "")) for tag in (TAG.Make, TAG.Model, TAG.Software))
    if len(picture.dpi) != 2 or any(tag in picture.tags for tag in CAMERA_TAGS) or SCANNING_APPS.search(names):
        return None
    across, down = picture.dpi
    if not (0 < across < math.inf and math.isclose(across, down, rel_tol=0.001)):
        return None
    dpi = round(across)
    sides = sorted(side / across * MM_PER_INCH for side in picture.size)
    named = SCANNER_NAMES.search(names) or picture.tags.get(TAG.FileSource) in SCANNED_SOURCES
    page = dpi in SCANNERS_TOO and any(math.dist(sides, bed) < 1.5 for bed in BEDS_MM)
    unnamed = not (picture.tags.get(TAG.Make) or picture.tags.get(TAG.Model))
    if (named and dpi >= min(SCANNERS_TOO)) or page or (dpi in SCANNERS_ONLY and unnamed):
        return Scale(dpi / MM_PER_INCH, Origin.SCANNER)
    return None
