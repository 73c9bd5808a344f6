"""The CSV that PerkinElmer Spectrum exports: a line of description, a line of units, then the points."""

import re
from dataclasses import replace

from seedstation.instruments.formats import details
from seedstation.instruments.formats.tables import spectra_in_text
from seedstation.instruments.formats.text_rows import PADDING, head_of
from seedstation.spectra.spectrum import Spectrum

NAME = "PerkinElmer Spectrum CSV"

# The first line's wording is translated, so the second tells the format.
_HEAD = re.compile(r'[^,;\t\n]*[,;\t](.*)\n\s*"?cm-1"?[,;\t]"?(?:%[TR]|A|EGY|K-?M|INT)"?[,;\t ]*\n')


def recognises(content: bytes) -> bool:
    return _HEAD.match(head_of(content).lstrip()) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    head = head_of(content)
    known = details.stated({details.DESCRIPTION: next(_HEAD.finditer(head.lstrip()))[1].strip(PADDING)})
    # The description is written raw, so a quotation mark in it would swallow the rows.
    after_description = head.count("\n") - head.lstrip().count("\n") + 2
    spectra = spectra_in_text(content, name, after_description)
    return [replace(each, details={**each.details, **known}) for each in spectra]
