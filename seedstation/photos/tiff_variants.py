"""TIFF beyond what cameras write: which files are no photos, and those that Pillow would decode wrongly."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from seedstation.common.errors import SeedStationError

WHITE_IS_ZERO, RGB = 0, 2
MOSAICS = (32803, 34892)  # colour filter array, and linear raw
FLOATS, UNSIGNED = 3, 1
STRIP_ROWS = 256


class UnfitPhoto(SeedStationError):
    """The file is whole, but holds no picture to judge."""


class Tiff:
    """The first picture of a TIFF file, as its tags describe it."""

    def __init__(self, name: str, content: bytes) -> None:
        import tifffile

        logging.getLogger("tifffile").disabled = True  # it would print its own words for what is refused here
        self._name, self._content = name, content
        with self._as_damage():
            self._page: Any = tifffile.TiffFile(io.BytesIO(content)).pages.first
            page = self._page
            self.size = int(page.imagewidth), int(page.imagelength)
            self._bits = int(np.max(page.bitspersample))
            self._highest = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
            self.orientation = page.tags.valueof("Orientation", 1)
            self.inverted = self._bits > 8 and page.photometric == WHITE_IS_ZERO
            raw = "DNGVersion" in page.tags or page.photometric in MOSAICS or content[8:10] == b"CR"
            preview = page.is_reduced and ("SubIFDs" in page.tags or len(page.parent.pages) > 1)
        if not all(self.size):
            raise SeedStationError("photo.damaged", file=name)
        if raw or preview:
            raise UnfitPhoto("photo.camera_raw", file=name)

    @property
    def suits_pillow(self) -> bool:
        """It keeps the top eight bits of deep colour, whatever their range, and scrambles it if stored in planes."""
        page = self._page
        if page.parent.is_bigtiff and page.parent.byteorder == ">":  # which it does not open at all
            return False
        if page.samplesperpixel == 1 or self._bits <= 8:
            return True
        return bool(page.planarconfig == 1 and page.sampleformat == UNSIGNED and self.white(0) == 2**16 - 1)

    def white(self, brightest: float) -> float:
        """The value of white. Floats and 32-bit numbers state no range, so they get the least usual one that fits."""
        if self._page.sampleformat != FLOATS and self._bits < 32:
            full = 2**self._bits - 1
            return self._highest if 255 <= self._highest < full else full
        return white_above(brightest)

    def decoded(self) -> Image.Image:
        """At eight bits, with its colour profile and resolution."""
        page = self._page
        colours = 3 if page.photometric == RGB else 1
        if page.photometric > RGB or not 0 <= page.samplesperpixel - colours <= 1 or page.imagedepth > 1:
            raise self.refusal()
        try:
            values = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # planes, rows, columns, samples
        except MemoryError:
            raise
        except Exception as error:
            raise self.refusal(error) from error
        values = np.moveaxis(values[..., 0], 0, -1) if len(values) > 1 else values[0]
        white = self.white(float(np.nanmax(values[..., :colours])))
        pixels = np.empty(values.shape, np.uint8)
        for top in range(0, len(values), STRIP_ROWS):
            pixels[top : top + STRIP_ROWS] = eight_bits(values[top : top + STRIP_ROWS], white)
        if page.photometric == WHITE_IS_ZERO:
            pixels[..., 0] = 255 - pixels[..., 0]
        image = Image.fromarray(pixels[..., 0] if page.samplesperpixel == 1 else pixels)
        image.info["icc_profile"] = page.iccprofile
        if "XResolution" in page.tags and page.resolutionunit > 1:
            image.info["dpi"] = page.get_resolution("inch")
        image.getexif()[0x0112] = int(self.orientation)
        return image

    def refusal(self, cause: Exception | None = None) -> SeedStationError:
        """A whole file that neither library decodes is of an unusual kind, not damaged."""
        page = self._page
        ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=False))
        unusual = cause is None or isinstance(cause, NotImplementedError) or "imagecodecs" in str(cause)
        if not unusual or max(ends, default=0) > len(self._content):
            return SeedStationError("photo.damaged", file=self._name)
        compression = getattr(page.compression, "name", page.compression)
        return UnfitPhoto(
            "photo.unusual_tiff",
            file=self._name,
            channels=page.samplesperpixel,
            bits=self._bits,
            compression=compression,
        )

    @contextmanager
    def _as_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # tifffile lets through whatever damaged tags cause
            raise SeedStationError("photo.damaged", file=self._name) from error


def white_above(brightest: float) -> float:
    # Highlights overshoot a little after sharpening or scaling.
    return next((white for white in (1.0, 255.0, 65535.0) if brightest <= 2 * white), 2.0**32 - 1)


def eight_bits(values: Any, white: float) -> Any:
    return np.nan_to_num(np.asarray(values, dtype=np.float32) * (255 / white)).clip(0, 255).round().astype(np.uint8)
