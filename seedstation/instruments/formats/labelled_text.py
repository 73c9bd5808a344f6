"""Two columns under a header of labels borrowed from JCAMP-DX, as Shimadzu and JASCO write them."""

import re
from dataclasses import replace

from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.text_rows import PADDING
from seedstation.instruments.formats.units import require_wavenumbers, unit_named
from seedstation.spectra.spectrum import Spectrum, Unit

_LABEL = re.compile(r'^[#" ]*([A-Z][A-Z /]*)"?[=,;\t](.*)', re.I | re.M)


def infrared_labels(header: str) -> dict[str, str]:
    """The header's values by label, if they describe an infrared spectrum."""
    labels = {label.upper().replace(" ", ""): value.strip(PADDING) for label, value in _LABEL.findall(header)}
    refusals.refuse_foreign(labels.get("DATATYPE", ""), labels.get("YUNITS", ""))
    if labels.get("XUNITS"):
        require_wavenumbers(labels["XUNITS"])
    return labels


def described(table: Spectrum, labels: dict[str, str], more: dict[str, object]) -> Spectrum:
    if declared := details.figure(labels.get("NPOINTS")):
        refusals.require_count(len(table.values), float(declared))
    unit = unit_named(labels.get("YUNITS", ""), table.values)
    found = {
        details.TITLE: labels.get("TITLE"),
        details.INSTRUMENT: labels.get("SPECTROMETER/DATASYSTEM"),
        details.TIME: details.year_first_time(labels.get("DATE", ""), labels.get("TIME", "")),
        details.RESOLUTION: details.figure(labels.get("RESOLUTION")),
        details.UNIT_LABEL: labels.get("YUNITS") if unit is Unit.OTHER else "",
    }
    return replace(table, unit=unit, details=details.stated(found) | details.stated(more))
