"""Blurred, dark and blown-out photos, judged against the references, since every subject and lamp is different."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
from PIL import Image

from seedstation.common.arrays import Integers
from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import Message
from seedstation.photos.decoding import Pixels
from seedstation.photos.lighting import Corrected

FINE, COARSE = 2, 7  # pixels
NOISE = 2  # grey levels that rounding alone can make
CLIPPED = 254
EXTREME_SHARE = 0.02  # of the references, that may be worse than what counts as their worst

# A photo this much worse than the references' worst gets a warning, and then a failure.
SHARPNESS_SHARES = (0.8, 0.55)
BRIGHTNESS_SHARES = (0.85, 0.55)
CORRECTED_BRIGHTNESS_SHARES = (0.55, 0.3)  # where the method sets the exposure itself
CLIPPING_EXCESSES = (8.0, 25.0)


@dataclass(frozen=True)
class Quality:
    sharpness: float  # fine detail as a share of coarse, in the direction that has less
    brightness: float  # the grey level that 5 % of the pixels pass
    clipping: float  # per cent of the subject's frame at the sensor's limit

    @classmethod
    def of(cls, pixels: Pixels, subject: Pixels) -> "Quality":
        """Both are (height, width, RGB), 0 to 255: the photo, and its subject's frame."""
        picture = Image.fromarray(pixels).convert("L")
        grey = np.asarray(picture, dtype=np.int16)
        sharpness = min(_detail(lines, FINE) / (_detail(lines, COARSE) + 1e-6) for lines in (grey, grey.T))
        brightness = np.searchsorted(np.cumsum(picture.histogram()), 0.95 * grey.size)
        clipped = np.maximum.reduce(list(subject.transpose(2, 0, 1))) >= CLIPPED
        return cls(sharpness, float(brightness), 100 * float(clipped.mean()))

    @classmethod
    def of_subject(cls, pixels: Pixels, mask: Pixels) -> "Quality":
        """Where the light is corrected, a white backdrop or one clipped channel does little harm.

        `mask` is (height, width), 255 on the subject.
        """
        red, green, blue = (pixels >= CLIPPED).transpose(2, 0, 1).copy()
        clipped, subject = (red & green) | (red & blue) | (green & blue), mask == 255
        clipping = 100 * np.count_nonzero(clipped & subject) / (np.count_nonzero(subject) or 1)
        return replace(cls.of(pixels, pixels[:1, :1]), clipping=float(clipping))

    @classmethod
    def worst_of(cls, references: Sequence["Quality"], labels: Integers) -> "Quality":
        """A few bad references do not lower the bar, but a class that is dark or smooth by nature does."""
        figures = np.array([astuple(each) for each in references]) * (1, 1, -1)  # so that less is worse
        sets = [figures, *(figures[labels == label] for label in np.unique(labels))]
        worst = np.min([np.quantile(each, EXTREME_SHARE, axis=0, method="higher") for each in sets], axis=0)
        return cls(*np.abs(worst).tolist())


def check_photo(name: str, quality: Quality, worst: Quality, corrected: bool = False) -> tuple[Finding, ...]:
    """At most one finding: a bad exposure also takes away detail, and is the thing to put right first."""
    checks = (
        (
            "dark",
            Message("photo.dark"),
            quality.brightness,
            [worst.brightness * share for share in (CORRECTED_BRIGHTNESS_SHARES if corrected else BRIGHTNESS_SHARES)],
            "of 255",
        ),
        (
            "blown out",
            Message("photo.blown_out"),
            quality.clipping,
            [worst.clipping + excess for excess in CLIPPING_EXCESSES],
            "% white",
        ),
        (
            "blurred",
            Message("photo.blurred"),
            quality.sharpness,
            [worst.sharpness * share for share in SHARPNESS_SHARES],
            "",
        ),
    )
    found = []
    for check, message, value, (warning, failure), unit in checks:
        past = [limit for limit in (warning, failure) if (value - limit) * (failure - warning) > 0]
        if past:
            severity = Severity.FAILURE if failure in past else Severity.WARNING
            found.append(Finding(check, severity, message, name, value, past[-1], unit))
    return tuple([finding for finding in found if finding.failed][:1] or found[:1])


def check_light(name: str, photo: Corrected, ordinary: tuple[float, float]) -> tuple[Finding, ...]:
    """`ordinary` has factors of exposure and of tint."""
    past = [(value, limit) for value, limit in zip(photo.change, ordinary, strict=True) if value > limit]
    warning = Finding("light", Severity.WARNING, Message("photo.other_light"), name)
    if past:
        return (replace(warning, value=past[0][0], limit=past[0][1]),)
    return (warning,) if photo.strangeness == 1 else ()


def _detail(lines: np.ndarray, step: int) -> float:
    """The RMS second difference down (rows, columns), over `step` pixels, in grey levels above rounding."""
    bends = np.abs(lines[2 * step :] - 2 * lines[step:-step] + lines[: -2 * step])
    return float(np.sqrt(np.square(bends.clip(NOISE) - NOISE, dtype=np.float32).mean()))
