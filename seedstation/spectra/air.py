"""What the air in the beam adds to a spectrum. Approximate shapes: to simulate it, and to make models blind to it.

`axis` is (points,). It, centres and widths are in cm⁻¹. Heights are relative absorbance.
"""

import numpy as np

from seedstation.common.arrays import Floats

# The stronger rotational lines of water vapour's bend and stretch, in cm⁻¹, with rough relative heights.
WATER_LINES = {
    1340: 0.2,
    1363: 0.15,
    1374: 0.2,
    1387: 0.2,
    1395: 0.3,
    1419: 0.4,
    1437: 0.35,
    1457: 0.65,
    1473: 0.45,
    1490: 0.4,
    1497: 0.45,
    1507: 0.95,
    1521: 0.7,
    1533: 0.4,
    1540: 0.9,
    1559: 1.0,
    1570: 0.35,
    1576: 0.4,
    1617: 0.45,
    1623: 0.3,
    1636: 0.55,
    1647: 0.6,
    1653: 0.95,
    1663: 0.35,
    1670: 0.5,
    1675: 0.4,
    1684: 0.8,
    1696: 0.6,
    1700: 0.8,
    1717: 0.6,
    1734: 0.65,
    1749: 0.35,
    1772: 0.4,
    1792: 0.3,
    1830: 0.2,
    1845: 0.25,
    1869: 0.2,
    1889: 0.1,
    1918: 0.12,
    1942: 0.08,
    3567: 0.4,
    3588: 0.35,
    3619: 0.45,
    3629: 0.6,
    3649: 0.8,
    3676: 0.8,
    3690: 0.6,
    3712: 0.5,
    3736: 0.6,
    3744: 0.9,
    3751: 0.9,
    3802: 0.6,
    3821: 0.6,
    3838: 0.7,
    3854: 1.0,
}


def band(axis: Floats, centre: float | Floats, width: float | Floats) -> Floats:
    """A pseudo-Voigt band of height 1 and full width `width` at half height, half Gaussian and half Lorentzian."""
    squared = (2 * (axis - centre) / width) ** 2
    return 0.5 * np.exp2(-np.minimum(squared, 100)) + 0.5 / (1 + squared)


def water_lines(axis: Floats, resolution: float) -> Floats:
    """(lines, points), the strongest of height 1."""
    centres, heights = np.array(list(WATER_LINES.items())).T[:, :, None]
    return heights * band(axis, centres, resolution)


def carbon_dioxide(axis: Floats) -> Floats:
    """(points,): the two branches of the stretch near 2350 cm⁻¹, and the bend."""

    def branch(centre: float, deviation: float) -> Floats:
        return np.exp(-0.5 * np.minimum(((axis - centre) / deviation) ** 2, 200))

    return branch(2361, 8) + 0.75 * branch(2338, 11) + 0.3 * branch(667.5, 1.7)
