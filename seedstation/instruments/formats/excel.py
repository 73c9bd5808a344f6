"""An Excel workbook with spectra on one sheet or on several."""

from dataclasses import replace

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats import details
from seedstation.instruments.formats.headings import with_warnings
from seedstation.instruments.formats.limits import MAX_VALUES, require_within
from seedstation.instruments.formats.refusals import EXPORT_SPECTRUM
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
            passed_over.append(f'The sheet "{title}" holds no spectrum.')
        except SeedStationError as error:
            raise SeedStationError(f'Sheet "{title}": {error.cause}', error.remedy) from error
        require_within(sum(len(each.values) for each in spectra), MAX_VALUES, "values")
    if not spectra:
        raise SeedStationError("No sheet holds a table of wavenumbers and values.", EXPORT_SPECTRUM)
    if len(spectra) == 1 and details.SAMPLE not in spectra[0].details:
        spectra = [replace(spectra[0], name=name)]
    return with_warnings(spectra, passed_over)
