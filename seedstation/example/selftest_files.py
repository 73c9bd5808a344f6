"""Simulated scans and photos for the self-test, of classes so far apart that any working PC tells them apart."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from seedstation.arrays import Floats
from seedstation.example import tea_seeds
from seedstation.instruments.formats import details
from seedstation.instruments.formats.perkinelmer_sp_writer import write_sp
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum, Unit

COLOURS = {"dry healthy": (190, 135, 50), "soaked mouldy": (90, 120, 70)}
REFERENCES_A_CLASS = 10
NEW_A_CLASS = 3
SIDE = 160


def class_of(sample_name: str) -> str:
    return sample_name.rpartition(" ")[0]


def write_scans(references: Path, lot: Path) -> dict[str, Floats]:
    """Returns each sample's values."""
    random, written = np.random.default_rng(0), {}
    for name, folder in _places(references, lot):
        written[name] = tea_seeds.pellet_scans(tea_seeds.seed(class_of(name), random, spread=0.05), 1, random)[0]
        stated = {details.DESCRIPTION: SIMULATED_MARK}
        spectrum = Spectrum(name, tea_seeds.AXIS, written[name], Unit.PERCENT_TRANSMITTANCE, stated)
        (folder / f"{name}.sp").write_bytes(write_sp(spectrum))
    return written


def write_photos(references: Path, lot: Path) -> None:
    """A speckled oval on a plain backdrop."""
    random = np.random.default_rng(0)
    for name, folder in _places(references, lot):
        centre, radii = random.uniform(0.45, 0.55, 2), random.uniform((0.2, 0.3), (0.25, 0.35))
        places = np.moveaxis(np.indices((SIDE, SIDE)), 0, -1) / SIDE
        inside = np.linalg.norm((places - centre) / radii, axis=-1, keepdims=True) < 1
        seed = np.add(COLOURS[class_of(name)], random.normal(0, 14, (SIDE, SIDE, 1)))
        pixels = np.where(inside, seed, 210).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=92)


def _places(references: Path, lot: Path) -> Iterator[tuple[str, Path]]:
    for label in COLOURS:
        for number in range(REFERENCES_A_CLASS + NEW_A_CLASS):
            folder = references / label if number < REFERENCES_A_CLASS else lot
            folder.mkdir(parents=True, exist_ok=True)
            yield f"{label} {number + 1:02d}", folder
