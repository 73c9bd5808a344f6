"""Spectra as JCAMP-DX 4.24, uncompressed. Several go into one compound file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats
from seedstation.spectra.spectrum import SIMULATED_MARK

Y_FACTOR = 1e-7
PER_LINE = 6  # keeps a line within the standard's 80 characters


@dataclass(frozen=True, eq=False)
class NamedSpectrum:
    lot: str
    sample: str
    simulated: bool
    wavenumbers: Floats
    absorbance: Floats


def jcamp_bytes(spectra: Sequence[NamedSpectrum]) -> bytes:
    blocks = ["\r\n".join(_block(spectrum, number)) for number, spectrum in enumerate(spectra, 1)]
    if len(blocks) > 1:
        link = ["##TITLE=SeedStation spectra", "##JCAMP-DX=4.24", "##DATA TYPE=LINK", f"##BLOCKS={len(blocks)}"]
        blocks = [*link, *blocks, "##END="]
    return "\r\n".join([*blocks, ""]).encode()


def _block(spectrum: NamedSpectrum, number: int) -> Iterator[str]:
    x, y = (
        spectrum.wavenumbers.tolist(),
        np.rint(spectrum.absorbance.astype(np.float64) / Y_FACTOR).astype(int).tolist(),
    )
    labels = {
        "TITLE": spectrum.sample,
        "JCAMP-DX": "4.24",
        "DATA TYPE": "INFRARED SPECTRUM",
        "BLOCK_ID": number,
        "ORIGIN": "SeedStation",
        "OWNER": "",
        "SAMPLE DESCRIPTION": f"Lot {spectrum.lot}",
        "DATA PROCESSING": "Mean of the accepted scans",
        "SPECTROMETER/DATA SYSTEM": SIMULATED_MARK if spectrum.simulated else "SeedStation",
        "XUNITS": "1/CM",
        "YUNITS": "ABSORBANCE",
        "XFACTOR": 1,
        "YFACTOR": f"{Y_FACTOR:.7f}",
        "FIRSTX": f"{x[0]:.6f}",
        "LASTX": f"{x[-1]:.6f}",
        "FIRSTY": f"{y[0] * Y_FACTOR:.7f}",
        "NPOINTS": len(x),
    }
    for label, value in labels.items():
        # A line break would start another record, and $$ a comment.
        yield f"##{label}={' '.join(str(value).split()).replace('$$', '$ $')}"
    if np.allclose(x, np.linspace(x[0], x[-1], len(x)), rtol=0, atol=1e-4):
        yield "##XYDATA=(X++(Y..Y))"
        for start in range(0, len(x), PER_LINE):
            yield f"{x[start]:.4f} {' '.join(map(str, y[start : start + PER_LINE]))}"
    else:
        yield "##XYPOINTS=(XY..XY)"
        yield from (f"{wavenumber:.6f}, {value}" for wavenumber, value in zip(x, y, strict=True))
    yield "##END="
