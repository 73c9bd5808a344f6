"""What a file is when it is not an infrared spectrum, and what to export instead."""

import re
from functools import lru_cache

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message

UV_VIS = Message("foreign.uv_vis")
FLUORESCENCE = Message("foreign.fluorescence")
RAMAN = Message("foreign.raman")
NMR = Message("foreign.nmr")
MASS = Message("foreign.mass")
INTERFEROGRAM = Message("foreign.interferogram")
BACKGROUND = Message("foreign.background")
IMAGE_MAP = Message("foreign.image_map")
PEAK_LIST = Message("foreign.peak_list")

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


@lru_cache(maxsize=32)  # a day's files all say the same
def refuse_foreign(*labels: str) -> None:
    """Refuse where a file's own words for its technique or axes name something other than an infrared spectrum."""
    text = " ".join(labels).lower().replace("_", " ")
    for words, kind in _KINDS_BY_WORD.items():
        if re.search(words, text):
            raise SeedStationError(kind)


def require_count(found: int, declared: float) -> None:
    if found != declared:
        raise SeedStationError("damaged.point_count", declared=declared, found=found)
