"""The words in a table: its headings and its names."""

import re
import unicodedata
from dataclasses import replace

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details
from seedstation.instruments.formats.text_rows import Row
from seedstation.spectra.spectrum import Spectrum

SAMPLE_KEYS = (details.SAMPLE, details.CLASS, details.GROUP)


def heading(cell: str) -> str:
    """A heading in lower case with single spaces, so that `Sample_ID:` is `sample id`."""
    return " ".join(re.findall(r"[^\W_]+", cell.casefold()))


def legible(cell: str, row: Row) -> str:
    """A name, unless decoding lost letters of it: two names that lost theirs could become one."""
    if "\ufffd" in cell:
        raise SeedStationError("table.illegible", row=row.line, cell=cell.strip()[:40])
    return unicodedata.normalize("NFC", cell.strip())


def no_number(line: int, column: int) -> SeedStationError:
    return SeedStationError("table.no_number", row=line, column=column + 1)


def with_warnings(spectra: list[Spectrum], warnings: list[Message]) -> list[Spectrum]:
    """A remark on the file as a whole goes with its first spectrum, so that it is shown once."""
    return [replace(spectra[0], warnings=(*spectra[0].warnings, *warnings)), *spectra[1:]]
