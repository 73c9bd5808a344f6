"""From a file to its spectra. The format is chosen by content, never by name."""

import hashlib
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Protocol

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile
from seedstation.instruments.formats import (
    agilent_asp,
    bruker_opus,
    excel,
    galactic_spc,
    jasco_text,
    jcamp_dx,
    perkinelmer_csv,
    perkinelmer_peds,
    perkinelmer_series,
    perkinelmer_sp,
    shimadzu_text,
    text_table,
    thermo_omnic,
)
from seedstation.instruments.formats.gzipped import unpacked
from seedstation.instruments.formats.limits import MAX_BYTES, Counted, require_within
from seedstation.instruments.formats.other_files import not_readable
from seedstation.instruments.formats.sheets import Record, records_in
from seedstation.instruments.formats.soundness import sound
from seedstation.spectra.spectrum import Spectrum

HELD_BYTES = 128 * 2**10  # a scan stays in memory; a photo or a table is read again when needed


class Format(Protocol):
    NAME: str

    def recognises(self, content: bytes) -> bool: ...

    def read(self, content: bytes, name: str) -> list[Spectrum]: ...


# The first that recognises a file reads it, so plain text comes last.
FORMATS: tuple[Format, ...] = (
    perkinelmer_sp,
    perkinelmer_peds,
    bruker_opus,
    thermo_omnic,
    excel,
    galactic_spc,
    jcamp_dx,
    shimadzu_text,
    jasco_text,
    perkinelmer_series,
    perkinelmer_csv,
    agilent_asp,
    text_table,
)


def open_source(path: Path) -> SourceFile:
    content = _content_of(path)
    if len(content) <= HELD_BYTES:
        return SourceFile.holding(str(path), content)
    fixed = path.absolute()
    return SourceFile(str(path), hashlib.sha256(content).hexdigest(), lambda: _content_of(fixed))


def read_spectra(source: SourceFile) -> list[Spectrum]:
    """Every spectrum in the file, as stored. One that is alone in its file is named after the file."""
    content = source.read()
    # Damaged numbers overflow on their way to being refused.
    with _naming(source.name), np.errstate(all="ignore"):
        content = unpacked(content)
        if not content or content.isspace():
            raise SeedStationError("reading.empty")
        for each in FORMATS:
            if each.recognises(content):
                return sound(each.read(content, PureWindowsPath(source.name.removesuffix(".gz")).stem), each.NAME)
        raise not_readable(content)


def read_sheet(source: SourceFile, keys: Collection[str]) -> list[Record]:
    """The row number and the cells by heading of each entry in a small CSV or xlsx sheet.

    The heading row is the one that holds the most of `keys`. Headings come in lower case, with single spaces for
    punctuation; cells come stripped, and a workbook's dates in ISO 8601.
    """
    content = source.read()
    with _naming(source.name):
        return records_in(unpacked(content), keys)


def _content_of(path: Path) -> bytes:
    with _naming(path.name or str(path)):
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise SeedStationError("reading.not_a_file")
            require_within(status.st_size, MAX_BYTES, Counted.BYTES)
            return path.read_bytes()
        except OSError as error:
            raise SeedStationError("reading.not_opened", system_error=error.strerror) from error


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except SeedStationError as error:
        raise SeedStationError("file.named", file=name, problem=error.message) from error
