"""Peaks of a measured spectrum."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Peak:
    wavenumber: float
    absorbance: float
    prominence: float
    assignment: str
    weight: float = 0.0  # share of the evidence for the class that lies under this peak
