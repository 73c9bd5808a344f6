"""Writing the benchmarks' scans and photos."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.bench import SCANS_A_SAMPLE
from seedstation.common.progress import in_threads
from seedstation.example import demo
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.instruments.intake import gather_references
from seedstation.methods.references import References
from seedstation.methods.splits import grouped_split
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.photos import COLOURS, seed_picture

PHOTO_REFERENCES = 400
REDUCED = (448, 336)
SENSOR_NOISE = 5  # grey levels, which give a phone's 3 MB

Labelled = list[tuple[str, Image.Image]]


def write_references(folder: Path, count: int) -> None:
    _write_seeds(lambda name: folder / name, count, np.random.default_rng(0))


def write_lot(folder: Path, count: int) -> None:
    _write_seeds(lambda _: folder, count, np.random.default_rng(1))


def _write_seeds(folder_of, count: int, random: np.random.Generator) -> None:
    for number, name in enumerate(np.resize(list(demo.CLASSES), count)):
        folder_of(name).mkdir(parents=True, exist_ok=True)
        for scan, values in enumerate(demo.pellet_scans(demo.seed(name, random), SCANS_A_SAMPLE, random), 1):
            spectrum = Spectrum(f"seed{number:04}_{scan}", demo.AXIS, values, Unit.PERCENT_TRANSMITTANCE)
            (folder_of(name) / f"{spectrum.name}.sp").write_bytes(write_sp(spectrum))


def write_photo_references(folder: Path, real: Path | None) -> None:
    for number, (label, picture) in enumerate(_pictures(real)[0]):
        (folder / label).mkdir(parents=True, exist_ok=True)
        picture.resize(REDUCED, Image.Resampling.BICUBIC).save(folder / label / f"{number:04}.jpg", quality=92)


def write_photo_lot(folder: Path, real: Path | None, count: int, size: tuple[int, int]) -> None:
    """Photos that are not references, enlarged. One that comes round again has other noise."""
    pictures = _pictures(real)[1]
    grain = np.random.default_rng(0).normal(0, SENSOR_NOISE, (size[1] + count, size[0], 1)).round().astype(np.int16)

    def write(number: int) -> None:
        label, picture = pictures[number % len(pictures)]
        pixels = np.asarray(picture.resize(size, Image.Resampling.BICUBIC)) + grain[number : number + size[1]]
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number:04} {label}.jpg", quality=92)

    folder.mkdir()
    list(in_threads(write, range(count)))


def _pictures(real: Path | None) -> tuple[Labelled, Labelled]:
    """The references, and the rest. No group is in both."""
    if real is None:
        made = [(label, seed_picture(label, number, REDUCED)) for number in range(300) for label in COLOURS]
        return made[:PHOTO_REFERENCES], made[PHOTO_REFERENCES:]
    references = References.of([each for each in gather_references(real).samples if not each.findings])
    shares = [PHOTO_REFERENCES, len(references.samples) - PHOTO_REFERENCES]
    parts = grouped_split(references.labels, references.groups, shares, seed=0)
    made = [(sample.label, Image.fromarray(sample.photo.pixels())) for sample in references.samples]
    known, rest = (np.random.default_rng(0).permutation(np.flatnonzero(parts == part)) for part in (0, 1))
    return [made[row] for row in known], [made[row] for row in rest]
