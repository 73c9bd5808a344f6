"""Numbers as instruments and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from seedstation.common.arrays import Floats

_GROUPED = re.compile(r"[-+]?\d{1,3}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def number(cell: str) -> float:
    """The cell's value, with either decimal mark, or NaN."""
    if not cell or "_" in cell:  # Python would read the name 12_1 as 121
        return math.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        pass
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def is_number(cell: str) -> bool:
    return math.isfinite(number(cell))


def numbers(cells: Sequence[str]) -> Floats:
    """`number` of each cell, several times faster where all are plain."""
    joined = "\0".join(cells)
    if "_" not in joined:
        try:
            plain = joined.replace(",", ".").split("\0") if "," in joined else cells
            return np.fromiter(map(float, plain), np.float64, len(cells))
        except ValueError:
            pass
    return np.fromiter(map(number, cells), np.float64, len(cells))
