"""Taking photos in: from a picture file's bytes to small, upright sRGB pixels."""

import hashlib
import io
import re
import struct
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile
from seedstation.common.progress import in_threads
from seedstation.photos.tiff_variants import Tiff, UnfitPhoto, eight_bits

Pixels = NDArray[np.uint8]  # rows, columns, RGB

LONGEST_SIDE = 448  # a 12-megapixel JPEG still decodes at an eighth of its size
SHORTEST_SIDE = 16
MAX_MEGAPIXELS = 210
LARGE_PIXELS = 30_000_000
STRIP_PIXELS = 4_000_000
DECODED_BYTES = 4 * 1024**2  # at a time. After each piece a thread may have to wait for the interpreter lock.

SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
}
DEEP_JPEG = rb"\xff[\xc1-\xc3]\x00[\x0b\x11][\x0c\x0e\x10]"  # a frame of 12, 14 or 16 bits
INTEROPERABILITY = int(ExifTags.IFD.Interop)  # among a picture's tags: R98 for sRGB, R03 for Adobe RGB
ADOBE_GAMMA = 563 / 256
ADOBE_TO_SRGB = np.array([[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]], np.float32)  # linear, both D65
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = {UPRIGHT[orientation] for orientation in (5, 6, 7, 8)}

Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below a 200-megapixel phone; MAX_MEGAPIXELS takes its place
_one_large_picture = Lock()

HEAD_BYTES = 32  # enough for `is_photo`
MAX_FILE_BYTES = 1536 * 1024**2  # 200 megapixels as an uncompressed 16-bit TIFF take 1,145 MB
THUMBNAIL_SIDE = 256
KEPT_PICTURES = 500  # at most 300 MB


@dataclass(frozen=True, eq=False)
class Photo:
    source: SourceFile
    fingerprint: str  # of the pixels, so that a renamed or retagged copy is recognised
    thumbnail: bytes = field(repr=False)  # an upright JPEG without metadata, for galleries and certificates

    def pixels(self) -> Pixels:
        """Upright, in sRGB, and reduced. A photo imported lately is not decoded again."""
        kept = _kept.get(self.source.sha256)
        return np.asarray(decode(self.source.name, self.source.read()).image) if kept is None else kept


@dataclass(frozen=True, eq=False)
class Picture:
    image: Image.Image  # upright sRGB, reduced
    fingerprint: str  # of the pixels at that size, which no tag changes
    size: tuple[int, int]  # width and height, upright, before it was reduced
    dpi: tuple[float, ...]  # across and down as the file states them, true or not; empty if it does not
    tags: Mapping[int, object] = field(repr=False)  # EXIF
    format: str = ""

    @property
    def details(self) -> dict[str, str]:
        """What the file says of itself."""
        base = ExifTags.Base
        said = {
            "camera": " ".join(str(self.tags.get(tag, "")) for tag in (base.Make, base.Model)),
            "time": str(self.tags.get(base.DateTimeOriginal) or self.tags.get(base.DateTime, "")),
            "dpi": " × ".join(f"{each:.0f}" for each in dict.fromkeys(self.dpi)),
        }
        return {key: text for key, value in said.items() if (text := " ".join(value.replace("\0", " ").split()))}


def picture_format(head: bytes) -> str | None:
    return next((name for name, start in SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def decode(name: str, content: bytes, longest: int = LONGEST_SIDE) -> Picture:
    kind = picture_format(content)
    if kind is None:
        raise SeedStationError("photo.not_a_photo", file=name)
    if kind == "HEIF" and not _reads_heif():
        raise UnfitPhoto("photo.heic", file=name)
    tiff = Tiff(name, content) if kind == "TIFF" else None
    if tiff:
        _check_size(name, *tiff.size)
    try:
        with _one_large_picture if tiff and tiff.size[0] * tiff.size[1] > LARGE_PIXELS else nullcontext():
            stored = _opened(content, kind, tiff)
        with stored:
            _check_size(name, *stored.size)
            with _one_large_picture if stored.width * stored.height > LARGE_PIXELS else nullcontext():
                size = stored.size
                picture = _reduced(stored, longest, tiff)
                dpi, tags = tuple(map(float, stored.info.get("dpi", ()))), _tags(stored)
                turn = UPRIGHT.get(tags.get(ExifTags.Base.Orientation, 1))
                profile = stored.info.get("icc_profile") if stored.mode in ("RGB", "RGBA", "P") else None
                stored.close()
    except MemoryError as error:
        raise SeedStationError("photo.out_of_memory", file=name) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        if kind == "JPEG" and re.search(DEEP_JPEG, content[: 2**18], re.DOTALL):
            raise SeedStationError("photo.deep_jpeg", file=name) from error
        raise SeedStationError("photo.damaged", file=name) from error
    fingerprint = _fingerprint(picture)
    if profile and (transform := _to_srgb(profile)):
        picture = transform.apply(picture)
    elif tags.get(INTEROPERABILITY) == "R03":
        picture = _from_adobe_rgb(picture)
    picture.info.clear()
    if turn in SIDEWAYS:
        size = size[1], size[0]
    return Picture(picture if turn is None else picture.transpose(turn), fingerprint, size, dpi, tags, kind)


def _opened(content: bytes, kind: str, tiff: Tiff | None) -> Image.Image:
    if tiff and not tiff.suits_pillow:
        return tiff.decoded()
    try:
        stored = Image.open(io.BytesIO(content), formats=[kind])
    except UnidentifiedImageError:
        if tiff is None:
            raise
        return tiff.decoded()
    stored.decodermaxblock = DECODED_BYTES
    return stored


def _tags(stored: Image.Image) -> dict[int, Any]:
    tags: dict[int, Any] = {}
    with suppress(OSError, ValueError, SyntaxError, TypeError, KeyError, struct.error):  # broken tags spoil no pixel
        tags |= (exif := stored.getexif())
        tags |= exif.get_ifd(ExifTags.IFD.Exif)
        tags[INTEROPERABILITY] = exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    return tags


def _fingerprint(picture: Image.Image) -> str:
    """In strips, since copying all of a tray's pixels at once would keep the interpreter from the window."""
    digest, rows = hashlib.sha256(repr(picture.size).encode()), 128
    for top in range(0, picture.height, rows):
        digest.update(picture.crop((0, top, picture.width, min(top + rows, picture.height))).tobytes())
    return digest.hexdigest()


def _check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise SeedStationError(
            "photo.too_many_pixels", file=name, megapixels=width * height / 1000000.0, limit=MAX_MEGAPIXELS
        )
    if min(width, height, *_reduced_size(width, height)) < SHORTEST_SIDE:
        raise SeedStationError("photo.too_small", file=name, width=width, height=height)


def _reduced_size(width: int, height: int, longest: int = LONGEST_SIDE) -> tuple[int, int]:
    scale = min(1.0, longest / max(width, height))
    return round(width * scale), round(height * scale)


def _reduced(stored: Image.Image, longest: int, tiff: Tiff | None) -> Image.Image:
    """Strip by strip, so that a large picture is in memory only once."""
    stored.draft("RGB", _reduced_size(*stored.size, longest))
    stored.load()
    as_rgb = _converter(stored, tiff)
    size = _reduced_size(*stored.size, longest)
    spare = 2 if longest <= LONGEST_SIDE else 1  # twice a large size would not fit in memory beside the original
    factor = max(1, stored.width // size[0] // spare)
    rows = factor * max(1, STRIP_PIXELS // stored.width // factor)
    picture = Image.new("RGB", (-(-stored.width // factor), -(-stored.height // factor)))
    for top in range(0, stored.height, rows):
        strip = stored.crop((0, top, stored.width, min(top + rows, stored.height)))
        picture.paste(as_rgb(strip).reduce(factor), (0, top // factor))
    return picture.resize(size, Image.Resampling.BILINEAR)


def _converter(stored: Image.Image, tiff: Tiff | None) -> Callable[[Image.Image], Image.Image]:
    """What turns a strip of this picture into eight-bit RGB."""
    if stored.mode == "CMYK" and (transform := _to_srgb(stored.info.get("icc_profile") or b"", "CMYK")):
        return transform.apply
    if stored.mode[0] not in "IF":
        return _as_rgb
    # Deep grey, which Pillow would clip and not scale.
    brightest = float(stored.getextrema()[1]) if stored.mode in ("I", "F") else 0  # type: ignore[arg-type]
    white = tiff.white(brightest) if tiff else 65535.0

    def scaled(strip: Image.Image) -> Image.Image:
        grey = eight_bits(strip, white)
        return Image.fromarray(255 - grey if tiff and tiff.inverted else grey).convert("RGB")

    return scaled


def _as_rgb(strip: Image.Image) -> Image.Image:
    if strip.has_transparency_data:
        strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
    return strip if strip.mode == "RGB" else strip.convert("RGB")


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str = "RGB") -> ImageCms.ImageCmsTransform | None:
    """Many phones save wide-gamut colour, and colour tells varieties apart."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None


def _from_adobe_rgb(picture: Image.Image) -> Image.Image:
    """Cameras mark Adobe RGB (1998) by a tag alone, without a profile to apply."""
    linear = ((np.arange(256, dtype=np.float32) / 255) ** ADOBE_GAMMA)[np.asarray(picture)]
    linear = (linear @ ADOBE_TO_SRGB.T).clip(0, 1)
    return Image.fromarray(
        eight_bits(np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear), 1)
    )


@cache
def _reads_heif() -> bool:
    """Only where a laboratory has added this library itself. Its wheels hold GPL code, so we cannot bring it."""
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return False
    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return True


_kept: OrderedDict[str, Pixels] = OrderedDict()  # of the latest imports, by the file's hash
_keeping = Lock()


def is_photo(head: bytes) -> bool:
    return picture_format(head) is not None


def open_photo(path: Path) -> Photo:
    content = _read(path)
    source = SourceFile(str(path), hashlib.sha256(content).hexdigest(), partial(_read, path.absolute()))
    return _take_in(source, content)


def photo_from(source: SourceFile) -> Photo:
    return _take_in(source, source.read())


def open_photos(paths: Iterable[Path]) -> Iterator[Photo | SeedStationError]:
    """For each path in order, its photo or why it could not be opened."""

    def attempt(path: Path) -> Photo | SeedStationError:
        try:
            return open_photo(path)
        except SeedStationError as error:
            return SeedStationError(error.message)  # a traceback would keep the file's bytes alive

    return in_threads(attempt, paths)


def read_picture(path: Path, longest: int) -> Picture:
    return decode(path.name, _read(path), longest)


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SeedStationError("photo.file_too_large", file=path.name, megabytes=MAX_FILE_BYTES // 1024**2)
        return path.read_bytes()
    except OSError as error:
        raise SeedStationError("photo.unreadable", file=path.name, system_error=error.strerror) from error


def _take_in(source: SourceFile, content: bytes) -> Photo:
    decoded = decode(source.name, content)
    picture = decoded.image
    with _keeping:
        _kept[source.sha256] = np.asarray(picture)
        if len(_kept) > KEPT_PICTURES:
            _kept.popitem(last=False)
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
    thumbnail = io.BytesIO()
    picture.save(thumbnail, "JPEG", quality=85)
    return Photo(source, decoded.fingerprint, thumbnail.getvalue())
