"""Small scans, and files of them, for testing import."""

import numpy as np

from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.spectra.spectrum import Spectrum, Unit

AXIS = np.arange(4000.0, 399, -8)


def band(axis, centre, width):
    return np.exp(-0.5 * ((axis - centre) / width) ** 2)


def absorbance(seed, scan=0, axis=AXIS, noise=2e-4):
    """The scans of one seed differ only by noise."""
    heights = np.random.default_rng(seed).uniform(0.7, 1.3, 5) * [0.5, 0.35, 0.3, 0.4, 0.45]
    bands = [band(axis, *each) for each in [(3400, 150), (2925, 25), (1745, 14), (1650, 35), (1050, 60)]]
    return 0.05 + heights @ bands + np.random.default_rng([seed, scan]).normal(0, noise, len(axis))


def percent(seed, scan=0, **how):
    return 100 * 10 ** -absorbance(seed, scan, **how)


def save(path, seed, scan=0, *, heading="cm-1,%T", **how):
    """As Spectrum saves it: a .sp file, or a CSV of two decimals."""
    values = percent(seed, scan, **how)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".sp":
        path.write_bytes(write_sp(Spectrum(path.stem, AXIS, values, Unit.PERCENT_TRANSMITTANCE)))
    else:
        np.savetxt(path, np.c_[AXIS, values], "%.2f", ",", header=heading, comments="")
    return path


def save_seeds(folder, seeds, suffix=".sp"):
    """seed01_1 to seed01_3, and so on."""
    return [save(folder / f"seed{seed:02}_{scan}{suffix}", seed, scan) for seed in seeds for scan in (1, 2, 3)]


def save_running(folder, numbers, first=1):
    """Sample 001 and so on, with a new seed after every three."""
    return [save(folder / f"Sample {number:03}.sp", (number - first) // 3, number) for number in numbers]


def save_table(path, headings, rows):
    """Each row is its cells under `headings`, then a seed and a scan."""
    lines = [[*headings, *AXIS], *([*row[:-2], *absorbance(*row[-2:]).round(6)] for row in rows)]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines), encoding="utf-8")
    return path


def save_photo(path, seed):
    from PIL import Image

    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (96, 96, 3), dtype=np.uint8)).save(path)
    return path


def files_by_sample(samples):
    return {sample.name: [scan.source.name for scan in sample.scans] for sample in samples}
