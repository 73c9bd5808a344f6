"""What a file is when it is not an infrared spectrum, and what to export instead."""

import re
from functools import lru_cache

from seedstation.common.errors import SeedStationError

EXPORT_SPECTRUM = "Export the sample's infrared spectrum, as absorbance or %T against cm⁻¹."
RATIO = "Export the sample's spectrum after it is ratioed against the background, as absorbance or %T."

UV_VIS = (
    "a UV-Vis or other spectrum against wavelength",
    f"{EXPORT_SPECTRUM} For infrared data in nm or µm, convert the axis to cm⁻¹ first.",
)
FLUORESCENCE = ("a fluorescence spectrum", EXPORT_SPECTRUM)
RAMAN = ("a Raman spectrum", EXPORT_SPECTRUM)
NMR = ("an NMR spectrum", EXPORT_SPECTRUM)
MASS = ("a mass spectrum or a chromatogram", EXPORT_SPECTRUM)
INTERFEROGRAM = ("an interferogram, or other values against a point number", "Export the spectrum computed from it.")
BACKGROUND = ("a background or single-beam spectrum", RATIO)
IMAGE_MAP = ("an image map", "Extract the spectra you need from the map and save each as a .sp or CSV file.")
PEAK_LIST = ("a peak list or a fragment, not a whole spectrum", "Export the spectrum itself, with every point.")

_KINDS_BY_WORD = {
    r"raman": RAMAN,
    r"fluoresc|luminesc": FLUORESCENCE,
    r"\bnmr\b|\bppm\b|\bhz\b": NMR,
    r"mass spec|m/z|chromatogra": MASS,
    r"interferogra|\bifg\b|\bpoints\b|retardation": INTERFEROGRAM,
    r"background|single.?(beam|channel)|transformed spectrum": BACKGROUND,
    r"peak.?(table|list|assign)": PEAK_LIST,
    r"\buv|\bnm\b|nanomet|micromet|micron|\b[uµμ]m\b|wavelength": UV_VIS,
}


def refusal(kind: tuple[str, str]) -> SeedStationError:
    what, remedy = kind
    return SeedStationError(f"It is {what}.", remedy)


@lru_cache(maxsize=32)  # a day's files all say the same
def refuse_foreign(*labels: str) -> None:
    """Refuse where a file's own words for its technique or axes name something other than an infrared spectrum."""
    text = " ".join(labels).lower().replace("_", " ")
    for words, kind in _KINDS_BY_WORD.items():
        if re.search(words, text):
            raise refusal(kind)


def damaged(how: str) -> SeedStationError:
    return SeedStationError(f"It is damaged or incomplete: {how}.", "Copy or export it again.")


def require_count(found: int, declared: float) -> None:
    if found != declared:
        raise damaged(f"it declares {declared:,.0f} points but holds {found:,}")
