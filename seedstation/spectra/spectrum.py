"""One spectrum, and its way onto a method's axis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from seedstation.arrays import Floats
from seedstation.errors import SeedStationError

# Transmittance at or below zero has no logarithm; it reads as this absorbance, far past any usable band.
OPAQUE_ABSORBANCE = 6.0
# The example writes this into its files, so the mark follows them wherever they are copied.
SIMULATED_MARK = "SeedStation simulated example"


class Unit(StrEnum):
    ABSORBANCE = "absorbance"
    PERCENT_TRANSMITTANCE = "percent_transmittance"
    TRANSMITTANCE = "transmittance"
    REFLECTANCE = "reflectance"
    OTHER = "other"
    UNSTATED = "unstated"

    @property
    def known(self) -> bool:
        return self not in (Unit.OTHER, Unit.UNSTATED)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Values as the file stores them, on a strictly rising or falling axis in cm⁻¹."""

    name: str
    wavenumbers: Floats
    values: Floats
    unit: Unit
    details: Mapping[str, str] = field(default_factory=dict)  # instrument, serial, analyst, time ...
    warnings: tuple[str, ...] = ()

    @property
    def simulated(self) -> bool:
        return any(SIMULATED_MARK in value for value in self.details.values())

    def absorbance(self) -> Floats:
        """Absorbance at each stored point; log(1/R) for reflectance."""
        if not self.unit.known:
            raise SeedStationError(
                "The file does not say whether its values are absorbance or transmittance.", "Confirm the unit."
            )
        if self.unit is Unit.ABSORBANCE:
            return self.values
        # Reflectance is saved as a fraction or in percent under one label; a fraction stays far below 2.
        percent = self.unit is Unit.PERCENT_TRANSMITTANCE or (
            self.unit is Unit.REFLECTANCE and float(np.median(self.values)) > 2
        )
        return -np.log10(np.maximum(self.values / (100 if percent else 1), 10**-OPAQUE_ABSORBANCE))

    def rising(self) -> tuple[Floats, Floats]:
        """Wavenumbers from low to high, with their absorbance."""
        order = slice(None, None, 1 if self.wavenumbers[0] < self.wavenumbers[-1] else -1)
        return self.wavenumbers[order], self.absorbance()[order]


def percent_transmittance(absorbance: Floats) -> Floats:
    return 100 * np.power(10.0, -absorbance)
