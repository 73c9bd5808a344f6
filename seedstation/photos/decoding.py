"""Taking photos in, and giving their pixels to a method."""

import hashlib
import io
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from seedstation.errors import SeedStationError
from seedstation.photos.photo import Photo
from seedstation.photos.pixels import Pixels, decode, picture_format
from seedstation.sources import SourceFile
from seedstation.threads import in_threads

HEAD_BYTES = 32  # enough for `is_photo`
MAX_FILE_BYTES = 1536 * 1024**2  # 200 megapixels as an uncompressed 16-bit TIFF take 1,145 MB
THUMBNAIL_SIDE = 256
KEPT_PICTURES = 500  # at most 300 MB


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
            return SeedStationError(error.cause, error.remedy)  # a traceback would keep the file's bytes alive

    return in_threads(attempt, paths)


def pixels_of(photo: Photo) -> Pixels:
    """Upright, in sRGB, and reduced. A photo imported lately is not decoded again."""
    kept = _kept.get(photo.source.sha256)
    return np.asarray(decode(photo.source.name, photo.source.read())[0]) if kept is None else kept


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SeedStationError(
                f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.", "Save it as a JPEG."
            )
        return path.read_bytes()
    except OSError as error:
        raise SeedStationError(
            f"{path.name} could not be read: {error.strerror}.", "Check that it is still in its folder."
        ) from error


def _take_in(source: SourceFile, content: bytes) -> Photo:
    picture, fingerprint = decode(source.name, content)
    with _keeping:
        _kept[source.sha256] = np.asarray(picture)
        if len(_kept) > KEPT_PICTURES:
            _kept.popitem(last=False)
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
    thumbnail = io.BytesIO()
    picture.save(thumbnail, "JPEG", quality=85)
    return Photo(source, fingerprint, thumbnail.getvalue())
