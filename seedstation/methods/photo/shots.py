"""From a sample's photo to the frames that the networks see, in the light of the method's references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.arrays import Floats, Integers, spaced_rows
from seedstation.common.errors import Finding
from seedstation.instruments.samples import Sample
from seedstation.photos.framing import WHOLE, Frames
from seedstation.photos.lighting import Corrected, Lighting
from seedstation.photos.photo_quality import Quality, check_light, check_photo

MOST_RELIT = 48  # references; each costs a pass of the networks


@dataclass(frozen=True, eq=False)
class Shot:
    sample: Sample
    lighting: Lighting | None  # None takes the photo as it is
    error: Floats | float = 1.0  # for `Lighting.correct`
    relit: int | None = None  # the seed of a change of light that is made first

    def frames(self) -> Frames:
        assert self.sample.photo
        pixels, error = self.sample.photo.pixels(), self.error
        if self.lighting is None:  # a seed that was cut from a tray is its own frame
            return Frames(pixels, WHOLE, pixels) if self.sample.tray else Frames.of(pixels)
        if self.relit is not None:
            pixels, further = self.lighting.relit(pixels, np.random.default_rng(self.relit))
            error = error * further
        return _framed(self.lighting.correct(pixels, error))

    def quality(self) -> Quality:
        assert self.sample.photo
        pixels = self.sample.photo.pixels()
        if self.lighting is None:
            return Quality.of(pixels, self.frames().subject)
        return Quality.of_subject(pixels, self.lighting.correct(pixels).subject)

    def check(self, quality: Quality, worst: Quality) -> tuple[Finding, ...]:
        return check_photo(self.sample.name, quality, worst, bool(self.lighting and self.lighting.sets_exposure))

    def checked_frames(self, worst: Quality) -> tuple[Frames, tuple[Finding, ...]]:
        assert self.sample.photo
        pixels = self.sample.photo.pixels()
        if self.lighting is None:
            frames = self.frames()
            return frames, self.check(Quality.of(pixels, frames.subject), worst)
        corrected = self.lighting.correct(pixels)
        findings = self.check(Quality.of_subject(pixels, corrected.subject), worst)
        return _framed(corrected), findings or check_light(self.sample.name, corrected.change, self.lighting.ordinary)


def _framed(corrected: Corrected) -> Frames:
    if corrected.backdrop is None:
        return Frames.of(corrected.pixels)
    return Frames.level(corrected.pixels, corrected.backdrop)


def relit_copies(shots: Sequence[Shot], labels: Integers) -> tuple[Integers, list[Shot]]:
    """Which references, from all classes, are described a second time in another light; and those copies."""
    if shots[0].lighting is None:
        return labels[:0], []
    rows = np.argsort(labels, kind="stable")[spaced_rows(len(shots), min(MOST_RELIT, len(shots) // 2))]
    return rows, [replace(shots[row], relit=seed) for seed, row in enumerate(rows)]
