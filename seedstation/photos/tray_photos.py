"""A picture of many seeds with what was found in it, and one of its seeds as a photo of its own."""

import hashlib
import io
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from threading import Lock

import numpy as np
from PIL import ExifTags, Image

from seedstation.common.arrays import Floats
from seedstation.common.files import SourceFile
from seedstation.common.wording import Message
from seedstation.photos.cutouts import cut_out
from seedstation.photos.decoding import Photo, Picture, Pixels, decode
from seedstation.photos.framing import SIDE
from seedstation.photos.measuring import Measures, measure
from seedstation.photos.picture_scale import Scale, scanner_scale
from seedstation.photos.trays import WORKING_SIDE, Seed, Tray

KEPT_SEEDS = 512  # 77 MB. They are cut out for their thumbnails, and wanted again at once.
KEPT_TRAYS = 2  # each takes up to 90 MB

_decoding = Lock()


@dataclass(frozen=True)
class Survey:
    """Sessions store it as JSON."""

    tray: Tray
    measures: tuple[Measures, ...]  # of each seed, in pixels
    scale: Scale | None
    description: str  # the file's own, which is where a simulated picture carries its mark
    corrections: tuple[Message, ...] = ()
    found: Tray | None = None  # before the first correction


@dataclass(frozen=True, eq=False)
class TrayPhoto(Photo):
    survey: Survey

    @classmethod
    def of(cls, photo: Photo, tray: Tray) -> "TrayPhoto":
        picture = picture_of(photo.source)
        description = str(picture.tags.get(ExifTags.Base.ImageDescription, "")).strip("\0 ")
        measures = tuple(measure(picture, seed) for seed in tray.seeds)
        survey = Survey(tray, measures, scanner_scale(picture), description)
        return cls(photo.source, photo.fingerprint, photo.thumbnail, survey)

    @property
    def seeds(self) -> tuple[Seed, ...]:
        return self.survey.tray.seeds

    def corrected(self, told: Message, tray: Tray | None = None, scale: Scale | None = None) -> "TrayPhoto":
        old, picture = self.survey, picture_of(self.source)
        known, tray = dict(zip(self.seeds, old.measures, strict=True)), tray or old.tray
        measures = tuple(known.get(seed) or measure(picture, seed) for seed in tray.seeds)
        corrections, found = (*old.corrections, told), old.found or old.tray
        return replace(self, survey=Survey(tray, measures, scale or old.scale, old.description, corrections, found))

    def cut_out(self, index: int, side: int = SIDE, span: float | None = None) -> Pixels:
        x, y, length = self._places.T
        near = np.flatnonzero(np.hypot(x - x[index], y - y[index]) < 0.7 * (length + length[index]))
        neighbours = [self.seeds[at] for at in near if at != index]
        return cut_out(picture_of(self.source), self.seeds[index], neighbours, side, span)

    @cached_property
    def _places(self) -> Floats:
        return np.array([(each.x, each.y, each.length) for each in self.survey.measures])

    def seed_photo(self, index: int) -> "SeedPhoto":
        pixels = _seed_pixels(self, index)
        thumbnail = io.BytesIO()
        Image.fromarray(pixels).reduce(2).save(thumbnail, "JPEG", quality=85)
        return SeedPhoto(self.source, hashlib.sha256(pixels.data).hexdigest(), thumbnail.getvalue(), self, index)


@dataclass(frozen=True, eq=False)
class SeedPhoto(Photo):
    """Its source is the whole picture's file. Its thumbnail and pixels show the seed alone."""

    tray: TrayPhoto
    index: int

    def pixels(self) -> Pixels:
        return _seed_pixels(self.tray, self.index)

    def as_record(self) -> dict[str, object]:
        """Where it lies, under the keys that `count` uses."""
        own = self.tray.survey.measures[self.index]
        return {"file": self.source.name, "number": self.index + 1, "x": round(own.x, 1), "y": round(own.y, 1)}


@lru_cache(KEPT_SEEDS)
def _seed_pixels(tray: TrayPhoto, index: int) -> Pixels:
    return tray.cut_out(index)


def picture_of(source: SourceFile) -> Picture:
    """At the size that seeds are found and cut at. Threads that work on one tray's seeds share one decoding."""
    with _decoding:
        return _decoded(source)


@lru_cache(KEPT_TRAYS)
def _decoded(source: SourceFile) -> Picture:
    return decode(source.name, source.read(), WORKING_SIDE)
