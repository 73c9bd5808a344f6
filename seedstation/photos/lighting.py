"""Bringing a photo to the light and backdrop of a method's references, and relighting one on purpose.

`pixels` is (height, width, RGB), 0 to 255. A light is (RGB,) in the same unit. A change of exposure or white balance
multiplies each channel by one factor, in sRGB nearly as in linear light, so dividing by a light undoes it (von Kries).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from PIL import Image

from seedstation.common.arrays import Floats, Integers
from seedstation.common.stored_prose import recorded
from seedstation.photos.decoding import Pixels
from seedstation.photos.framing import WHOLE, subject_box
from seedstation.photos.masks import contrast, filled, shrunk

SKETCH_SIDE = 160
RIM = 0.05  # of each side
BRIGHT_PARTS = 0.9  # the quantile of each channel that stands for the light, where no backdrop does
DARKEST_GUIDE = 40  # grey levels: below this a channel shows the camera's black level more than the light
PAST_WHITE = 1.06  # how much brighter than the sensor's limit a backdrop that reaches it is taken to be
STEP, TOP_STEP = 1.1, 250  # the levels that photos are brought to: a factor apart, down from this one
# Grey levels from the backdrop, between which a pixel goes over from backdrop to subject.
FAINT, DISTINCT = 8, 20

# Two lights differ by two factors: of exposure, and of tint, which is the most that two channels' factors differ.
ORDINARY = (1.5, 1.25)
BACKDROP_LIMITS = (2.0, 1.4)  # past these it is another backdrop rather than another light
SCENE_LIMITS = (3.0, 1.8)
CLASS_COLOUR = (2.5, 1.4)  # classes that differ by more than this do so by nature
# A scene's tint this far from every reference's begins to be, and then fully is, another lamp's. For exposure, squared.
OTHER_LAMP = (1.08, 1.16)
LIGHT_STEP = 1.03  # the references' lights are kept to this
OWN_BACKDROPS = (1.2, 1.08)  # classes whose backdrops differ by more than this were photographed apart


class Guide(StrEnum):
    """What tells the light that a photo was taken in."""

    BACKDROP = "backdrop"
    SCENE = "scene"  # its own bright parts
    NOTHING = "nothing"  # the backdrops are plain, but too dark or too varied; they are only painted over


@dataclass(frozen=True, eq=False)
class Glance:
    plain: bool
    backdrop: Floats
    bright: Floats

    @classmethod
    def of(cls, pixels: Pixels) -> "Glance":
        sketch = _sketch(Image.fromarray(pixels))
        return cls(subject_box(pixels) != WHOLE, _backdrop_colour(sketch), _bright_parts(sketch))


@dataclass(frozen=True, eq=False)
class Corrected:
    pixels: Pixels
    subject: Pixels  # (height, width): 255 on the subject, and 0 on a backdrop that was painted over
    change: tuple[float, float]  # of exposure and tint, from the references' light
    backdrop: tuple[int, ...] | None = None  # the colour that it was painted
    strangeness: float = 0.0  # from 0, in a light that some reference had, to 1, under another lamp


@dataclass(frozen=True)
class Lighting:
    """Stored in methods, so what `correct` computes is part of their format."""

    guide: Guide
    usual: tuple[float, ...]  # the references' light
    keeps_lightness: bool = False
    keeps_colour: bool = False
    ordinary: tuple[float, float] = ORDINARY  # a larger change earns a warning
    seen: tuple[tuple[float, ...], ...] = ()  # of scenes: the lights that the references had

    @classmethod
    def of(cls, references: Sequence[Glance], labels: Integers) -> "Lighting":
        if np.mean([each.plain for each in references]) < 0.5:
            lights = np.array([each.bright for each in references])
            lighter, tinted = np.greater(between_classes(lights, labels), CLASS_COLOUR).tolist()
            usual = np.median(lights, axis=0)
            # What a scene shows sways its bright parts too, so the references themselves may lie far apart.
            farthest = 1.2 * np.quantile([change_between(light, usual) for light in lights], 0.98, axis=0)
            exposure, tint = np.maximum(farthest, ORDINARY).tolist()
            steps = np.unique(np.rint(np.log(np.maximum(lights, 1)) / np.log(LIGHT_STEP)), axis=0)
            seen = tuple(map(tuple, np.round(LIGHT_STEP**steps, 1).tolist()))
            return cls(Guide.SCENE, tuple(usual.tolist()), lighter, tinted, (exposure, tint), seen)
        lights = np.array([each.backdrop for each in references])
        usual = np.median(lights, axis=0)
        alike = np.mean([_within(change_between(light, usual), BACKDROP_LIMITS) for light in lights]) >= 0.95
        guides = alike and usual.max() >= DARKEST_GUIDE and _within(between_classes(lights, labels), BACKDROP_LIMITS)
        return cls(Guide.BACKDROP if guides else Guide.NOTHING, tuple(usual.tolist()))

    @property
    def sets_exposure(self) -> bool:
        return self.guide is not Guide.NOTHING and not self.keeps_lightness

    @property
    def target(self) -> Floats:
        """The usual light in coarse steps, so that a few more references leave the others' descriptors as they were."""
        usual = np.array(self.usual)
        if self.guide is Guide.NOTHING:
            return usual
        steps = np.log(np.maximum(usual, 1) / TOP_STEP) / np.log(STEP)
        return np.asarray(TOP_STEP * STEP ** (np.rint(steps.max()) + np.rint(steps - steps.max())))

    def correct(self, pixels: Pixels, error: Floats | float = 1.0) -> Corrected:
        """A photo too unlike the references to be in another light stays as it is, and so looks foreign.

        `error` multiplies the subject's channels, as if the light had been misjudged.
        """
        picture = Image.fromarray(pixels)
        sketch, usual, target = _sketch(picture), np.array(self.usual), self.target
        everything = np.full(pixels.shape[:2], 255, np.uint8)
        if self.guide is Guide.SCENE:
            light = _bright_parts(sketch)
            change, gains = change_between(light, usual), _gains(light, target)
            exposure = np.exp(np.log(gains).mean())
            gains = (1 if self.keeps_lightness else exposure) * (np.ones(3) if self.keeps_colour else gains / exposure)
            if not _within(self._corrected_part(change), SCENE_LIMITS):
                return Corrected(pixels, everything, change)
            return Corrected(scaled(pixels, gains * error), everything, change, None, self._strangeness(light))
        light = _backdrop_colour(sketch) if self.guide is Guide.BACKDROP else usual
        change, gains = change_between(light, usual), _gains(light, target)
        if not _within(change, BACKDROP_LIMITS):
            return Corrected(pixels, everything, change)
        subject = _subject(sketch * gains.astype(np.float32)).resize(pixels.shape[1::-1], Image.Resampling.BILINEAR)
        colour = tuple(min(255, round(level)) for level in target.tolist())
        painted = Image.new("RGB", subject.size, colour)
        painted.paste(_scaled(picture, gains * error), mask=subject)
        return Corrected(np.asarray(painted), np.asarray(subject), change, colour)

    def _corrected_part(self, change: tuple[float, float]) -> tuple[float, float]:
        return 1 if self.keeps_lightness else change[0], 1 if self.keeps_colour else change[1]

    def _strangeness(self, light: Floats) -> float:
        logs = np.log(np.maximum(light, DARKEST_GUIDE) / np.maximum(np.reshape(self.seen, (-1, 3)), DARKEST_GUIDE))
        exposures, tints = (
            np.abs(logs.mean(axis=1)) * (not self.keeps_lightness),
            np.ptp(logs, axis=1) * (not self.keeps_colour),
        )
        return float(np.interp(np.maximum(exposures / 2, tints).min(initial=np.inf), np.log(OTHER_LAMP), (0, 1)))

    def doubts(self, references: Sequence[Glance], labels: Integers) -> Floats:
        """An `error` for each reference, (references, RGB). All ones, unless each class has a backdrop of its own.

        Then nothing tells whether the lamp or the paper was changed between classes. So every other reference is
        corrected by a backdrop drawn from all classes, and the model learns only what holds either way.
        """
        lights, errors = np.array([each.backdrop for each in references]), np.ones((len(references), 3))
        if self.guide is Guide.BACKDROP and not _within(between_classes(lights, labels), OWN_BACKDROPS):
            drawn = lights[np.random.default_rng(0).permutation(len(lights))]
            errors[::2] = (np.maximum(lights, DARKEST_GUIDE) / np.maximum(drawn, DARKEST_GUIDE))[::2]
        return errors

    def relit(self, pixels: Pixels, rng: np.random.Generator) -> tuple[Pixels, Floats]:
        """The photo on another day, and an `error` for `correct` that stands for another sheet of backdrop.

        Exposure changes by up to 25 %, and each channel by up to 8 % more. A backdrop becomes up to 15 % lighter or
        darker. A scene gets the camera's own shadow, stray light and noise.
        """
        lit, error = pixels.astype(np.float32), np.ones(3)
        if self.guide is Guide.SCENE:
            y, x = np.indices(pixels.shape[:2]) / np.reshape(pixels.shape[:2], (2, 1, 1)) - 0.5
            angle, edge, softness = rng.uniform(0, 2 * np.pi), rng.uniform(0, 0.3), 30 ** rng.uniform(-1, 0)
            along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
            shade = np.clip(np.minimum(along - edge, rng.uniform(0.25, 0.75) - np.abs(across)) / softness, 0, 1)
            lit *= 1 - rng.uniform(0, 0.5) * shade[..., None] * 1.3 ** rng.uniform(-1, 1, 3)
            lit += rng.uniform(0, 0.35) * (lit.mean() - lit)
            lit += rng.normal(0, rng.uniform(0, 4), lit.shape[:2])[..., None]
        else:
            error = 1.15 ** rng.uniform(-1, 1) * 1.04 ** rng.uniform(-1, 1, 3)
        lit *= 1.25 ** (rng.choice((-1, 1)) * rng.uniform(0.4, 1)) * 1.08 ** rng.uniform(-1, 1, 3)
        return np.rint(lit).clip(0, 255).astype(np.uint8), error

    def told(self) -> str:
        if self.guide is Guide.BACKDROP:
            return recorded(
                "Backdrop painted over, after exposure and white balance are set by it; the subject laid level"
            )
        if self.guide is not Guide.SCENE:
            return recorded("Backdrop painted over; the subject laid level")
        return {
            (False, False): recorded("Exposure and white balance set by the photo's bright parts"),
            (False, True): recorded("Exposure set by the photo's bright parts"),
            (True, False): recorded("White balance set by the photo's bright parts"),
            (True, True): recorded("Light left as it is"),
        }[self.keeps_lightness, self.keeps_colour]


def change_between(light: Floats, usual: Floats) -> tuple[float, float]:
    """The factors of exposure and of tint, each at least 1."""
    logs = np.log(_gains(light, usual))
    return float(np.exp(abs(logs.mean()))), float(np.exp(np.ptp(logs)))


def between_classes(lights: Floats, labels: Integers) -> tuple[float, float]:
    """The largest change between two classes' median lights, of (photos, RGB)."""
    medians = [np.median(lights[labels == label], axis=0) for label in np.unique(labels)]
    exposure, tint = np.max([change_between(one, other) for one in medians for other in medians], axis=0)
    return float(exposure), float(tint)


def scaled(pixels: Pixels, gains: Floats) -> Pixels:
    """Each channel times its gain, (RGB,), and cut off at white as a camera would."""
    return np.asarray(_scaled(Image.fromarray(pixels), gains))


def _scaled(picture: Image.Image, gains: Floats) -> Image.Image:
    table = np.rint(np.outer(gains, np.arange(256))).clip(0, 255).astype(int)
    return picture.point(table.ravel().tolist())


def _within(change: tuple[float, float], limits: tuple[float, float]) -> bool:
    return change[0] <= limits[0] and change[1] <= limits[1]


def _gains(light: Floats, usual: Floats) -> Floats:
    """A channel that is usually too dark to tell, like red on blue cloth, goes with the others."""
    logs, telling = np.log(np.maximum(usual, 1) / np.maximum(light, 1)), usual >= DARKEST_GUIDE
    return np.exp(np.where(telling, logs, logs[telling].mean() if telling.any() else 0))


def _sketch(picture: Image.Image) -> Floats:
    return np.asarray(picture.reduce(-(-max(picture.size) // SKETCH_SIDE)), dtype=np.float32)


def _rim(sketch: Floats) -> np.ndarray:
    rim = np.ones(sketch.shape[:2], dtype=bool)
    down, across = (max(1, round(RIM * side)) for side in sketch.shape[:2])
    rim[down:-down, across:-across] = False
    return rim


def _backdrop_colour(sketch: Floats) -> Floats:
    colour = np.median(sketch[_rim(sketch)], axis=0).astype(np.float64)
    return np.asarray(colour * (PAST_WHITE if colour.min() >= 254 else 1))


def _bright_parts(sketch: Floats) -> Floats:
    return np.asarray(np.quantile(sketch.reshape(-1, 3), BRIGHT_PARTS, axis=0), dtype=np.float64)


def _subject(sketch: Floats) -> Image.Image:
    """A soft mask of what stands out from the backdrop, with all that it encloses."""
    y, x = np.indices(sketch.shape[:2], dtype=np.float32)
    plane = np.stack([np.ones_like(x), x, y], axis=-1)  # light is seldom even
    rim = _rim(sketch)
    colours = sketch[rim]
    off = contrast(colours, np.median(colours, axis=0))
    bare = off <= max(DISTINCT, np.median(off))  # the subject may reach the rim
    backdrop = plane @ np.linalg.lstsq(plane[rim][bare], colours[bare])[0]
    share = np.interp(contrast(sketch, backdrop), (FAINT, DISTINCT), (0, 1))
    enclosed = shrunk(filled(share > 0.5))
    return Image.fromarray(np.rint(255 * np.maximum(share, enclosed)).astype(np.uint8))
