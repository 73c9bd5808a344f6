"""Simulated KBr pellets of tea seeds, with the bands that the tea-seed paper lists for its four classes.

Seeds vary more in oil, protein and sugar than the classes differ, and the classes overlap: a seed can be
half soaked, or have only begun to mould.
"""

import numpy as np

from seedstation.arrays import Floats
from seedstation.spectra.air import band, carbon_dioxide, water_lines

AXIS = np.arange(4000.0, 399.0, -1.0)

# How soaked and how mouldy a typical seed of each class is.
CLASSES = {"dry healthy": (0, 0), "soaked healthy": (1, 0), "dry mouldy": (0, 1), "soaked mouldy": (1, 1)}
STATE_SPREAD = 0.21

# Centre and width in cm⁻¹, and height in absorbance.
Bands = list[tuple[float, float, float]]
CONSTITUENTS: dict[str, Bands] = {
    "oil": [
        *[(3008, 22, 0.04), (2956, 26, 0.12), (2926.1, 34, 0.42), (2856.2, 24, 0.27), (1744.8, 22, 0.26)],
        *[(1461.1, 30, 0.10), (1380.6, 22, 0.07), (1242.5, 40, 0.06), (1160.8, 44, 0.11), (722.1, 20, 0.03)],
    ],
    "protein": [(3300, 190, 0.10), (3070, 70, 0.02), (1650, 62, 0.27), (1542, 54, 0.14), (1246.2, 44, 0.06)],
    "sugar": [
        *[(3379.8, 300, 0.50), (1415, 60, 0.07), (1320, 50, 0.04), (1100, 50, 0.12), (1042.8, 70, 0.32)],
        *[(925, 36, 0.03), (580, 170, 0.09)],
    ],
    "moisture": [(3440, 330, 0.10), (1635, 70, 0.04)],
}
CHANGES: dict[str, Bands] = {
    "soaked": [(3452.3, 190, 0.12), (1162.8, 26, 0.035), (722.1, 12, 0.015), (1042.8, 70, -0.03)],
    "mouldy": [
        *[(1744.8, 26, 0.06), (1712, 24, 0.025), (1461.1, 26, 0.018), (1242.5, 30, 0.018), (1160.8, 30, 0.012)],
        *[(722.1, 18, 0.012), (1042.8, 60, -0.04)],
    ],
    "both": [(3385.8, 210, 0.13), (3452.3, 190, -0.1), (1655.2, 40, 0.06), (862.9, 24, 0.018), (719.5, 14, 0.01)],
}
# Something that is no seed at all.
POLYETHYLENE: Bands = [(2918, 30, 0.9), (2850, 20, 0.7), (1468, 18, 0.25), (730, 9, 0.12), (719, 9, 0.15)]

WATER_VAPOUR = water_lines(AXIS, resolution=3.0).sum(axis=0)
CARBON_DIOXIDE = carbon_dioxide(AXIS)


def seed(name: str, random: np.random.Generator, spread: float = STATE_SPREAD) -> Floats:
    """The absorbance of one seed of the named class."""
    soaked, mouldy = random.normal(CLASSES[name], spread)
    amounts = {"soaked": soaked, "mouldy": mouldy, "both": soaked * mouldy}
    amounts |= dict(zip(CONSTITUENTS, random.lognormal(0, [0.15, 0.12, 0.1, 0.35]), strict=True))
    return np.sum([amounts[part] * material(bands, random) for part, bands in (CONSTITUENTS | CHANGES).items()], axis=0)


def material(bands: Bands, random: np.random.Generator) -> Floats:
    centres, widths, heights = np.array(bands).T[:, :, None]
    centres = centres + random.normal(0, 0.012 * widths)
    return np.sum(heights * random.lognormal(0, 0.04, heights.shape) * band(AXIS, centres, widths), axis=0)


def pellet_scans(absorbance: Floats, count: int, random: np.random.Generator, thickness: float = 1.0) -> Floats:
    """Scans of one pellet in %T, a row each."""
    height = (AXIS - AXIS[-1]) / np.ptp(AXIS)
    scatter = random.uniform(0.02, 0.08) + random.uniform(0, 0.1) * height**2
    pellet = thickness * random.lognormal(0, 0.15) * absorbance + scatter
    scans = pellet * random.normal(1, 0.008, (count, 1)) + random.normal(0, 0.002, (count, 1))
    scans += random.normal(random.normal(0, 0.002), 0.001, (count, 1)) * WATER_VAPOUR
    scans += random.normal(0, 0.004, (count, 1)) * CARBON_DIOXIDE
    noise = 0.03 * (1 + 3 * np.exp(-height * 25))  # the detector fades towards 400 cm⁻¹
    return 100 * 10**-scans + noise * random.standard_normal(scans.shape)
