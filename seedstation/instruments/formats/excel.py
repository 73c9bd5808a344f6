"""An Excel workbook with spectra on one sheet or on several."""

from dataclasses import replace

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details
from seedstation.instruments.formats.headings import with_warnings
from seedstation.instruments.formats.limits import MAX_VALUES, Counted, require_within
from seedstation.instruments.formats.tables import NoSpectra, spectra_in
from seedstation.instruments.formats.workbook_rows import is_workbook, sheets_of
from seedstation.spectra.spectrum import Spectrum

NAME = "Excel workbook"


def recognises(content: bytes) -> bool:
    return is_workbook(content)


def read(content: bytes, name: str) -> list[Spectrum]:
    sheets = sheets_of(content)
    spectra: list[Spectrum] = []
    passed_over = []
    for title, rows in sheets:
        try:
            spectra += spectra_in(rows, name if len(sheets) == 1 else title)
        except NoSpectra:
            passed_over.append(Message("table.empty_sheet", sheet=title))
        except SeedStationError as error:
            raise SeedStationError("table.in_sheet", sheet=title, problem=error.message) from error
        require_within(sum(len(each.values) for each in spectra), MAX_VALUES, Counted.VALUES)
    if not spectra:
        raise SeedStationError("table.no_sheet")
    if len(spectra) == 1 and details.SAMPLE not in spectra[0].details:
        spectra = [replace(spectra[0], name=name)]
    return with_warnings(spectra, passed_over)
