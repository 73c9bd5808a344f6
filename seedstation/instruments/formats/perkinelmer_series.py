"""Spectrum's export of a time series: declared counts, a row of times, then a column for each spectrum."""

import re
from dataclasses import replace

from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.headings import with_warnings
from seedstation.instruments.formats.tables import spectra_in_text
from seedstation.instruments.formats.text_rows import head_of
from seedstation.spectra.spectrum import Spectrum

NAME = "PerkinElmer time series"

_COUNTS = re.compile(r"Num\.Spectra:\W+(\d{1,12})\W+Num\.Points per Spectrum:\W+(\d{1,12})", re.I)


def recognises(content: bytes) -> bool:
    return _COUNTS.search(head_of(content)) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    declared_spectra, declared_points = map(int, _COUNTS.findall(head_of(content))[0])
    columns = spectra_in_text(content, name)
    refusals.require_count(len(columns[0].values), declared_points)
    spectra = [
        replace(each, name=f"{name} {count}", details=details.stated({details.DESCRIPTION: _moment(each)}))
        for count, each in enumerate(columns, 1)
    ]
    if len(spectra) == declared_spectra:
        return spectra
    return with_warnings(spectra, [Message("reading.spectrum_count", declared=declared_spectra, found=len(spectra))])


def _moment(column: Spectrum) -> str:
    seconds = details.figure(column.name)
    return seconds and f"At {seconds} s"
