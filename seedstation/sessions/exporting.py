"""Results and spectra for other programs: tables in which users' text stays text, and JCAMP-DX 4.24."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.files import write_atomically
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.spectra.spectrum import SIMULATED_MARK

Cell = str | float

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Y_FACTOR = 1e-7
PER_LINE = 6  # keeps a line within the standard's 80 characters

RESULT_SUFFIXES = (".csv", ".xlsx")
SPECTRUM_SUFFIXES = (".csv", ".jdx", ".dx")
_SPECTRA_HEADING = re.compile(r"sample,lot,group,unit(,[0-9.]+)+")
_JCAMP_LOT = re.compile(r"##ORIGIN=SeedStation\s+##OWNER=\s+##SAMPLE DESCRIPTION=Lot (.*)")


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    """With the byte-order mark that Excel needs, and an apostrophe before text that it would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def xlsx_bytes(rows: Iterable[Sequence[Cell]], title: str) -> bytes:
    from lxml.etree import LxmlError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"

    def text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
        cell.data_type, cell.number_format = "s", "@"
        return cell

    buffer = io.BytesIO()
    try:
        for row in rows:
            sheet.append([(text_cell(cell) if cell else None) if isinstance(cell, str) else cell for cell in row])
        sheet.close()
        # openpyxl spools the sheet to a temporary file, and lxml does not report a failure to write its end.
        with open(sheet._writer.out, "rb") as spooled:
            if not spooled.read().endswith(b"</worksheet>"):
                raise OSError
        workbook.save(buffer)
    except (OSError, LxmlError) as error:
        if sheet._writer:
            for tidy in (sheet.close, sheet._writer.close, sheet._writer.cleanup):
                with suppress(Exception):  # or each would fail again, with a traceback, when it is collected
                    tidy()
        raise SeedStationError("export.no_room", folder=tempfile.tempdir or "TEMP") from error
    return buffer.getvalue()


@dataclass(frozen=True, eq=False)
class NamedSpectrum:
    lot: str
    sample: str
    simulated: bool
    wavenumbers: Floats
    absorbance: Floats


def jcamp_bytes(spectra: Sequence[NamedSpectrum]) -> bytes:
    blocks = ["\r\n".join(_block(spectrum, number)) for number, spectrum in enumerate(spectra, 1)]
    if len(blocks) > 1:
        link = ["##TITLE=SeedStation spectra", "##JCAMP-DX=4.24", "##DATA TYPE=LINK", f"##BLOCKS={len(blocks)}"]
        blocks = [*link, *blocks, "##END="]
    return "\r\n".join([*blocks, ""]).encode()


def _block(spectrum: NamedSpectrum, number: int) -> Iterator[str]:
    x, y = (
        spectrum.wavenumbers.tolist(),
        np.rint(spectrum.absorbance.astype(np.float64) / Y_FACTOR).astype(int).tolist(),
    )
    labels = {
        "TITLE": spectrum.sample,
        "JCAMP-DX": "4.24",
        "DATA TYPE": "INFRARED SPECTRUM",
        "BLOCK_ID": number,
        "ORIGIN": "SeedStation",
        "OWNER": "",
        "SAMPLE DESCRIPTION": f"Lot {spectrum.lot}",
        "DATA PROCESSING": "Mean of the accepted scans",
        "SPECTROMETER/DATA SYSTEM": SIMULATED_MARK if spectrum.simulated else "SeedStation",
        "XUNITS": "1/CM",
        "YUNITS": "ABSORBANCE",
        "XFACTOR": 1,
        "YFACTOR": f"{Y_FACTOR:.7f}",
        "FIRSTX": f"{x[0]:.6f}",
        "LASTX": f"{x[-1]:.6f}",
        "FIRSTY": f"{y[0] * Y_FACTOR:.7f}",
        "NPOINTS": len(x),
    }
    for label, value in labels.items():
        # A line break would start another record, and $$ a comment.
        yield f"##{label}={' '.join(str(value).split()).replace('$$', '$ $')}"
    if np.allclose(x, np.linspace(x[0], x[-1], len(x)), rtol=0, atol=1e-4):
        yield "##XYDATA=(X++(Y..Y))"
        for start in range(0, len(x), PER_LINE):
            yield f"{x[start]:.4f} {' '.join(map(str, y[start : start + PER_LINE]))}"
    else:
        yield "##XYPOINTS=(XY..XY)"
        yield from (f"{wavenumber:.6f}, {value}" for wavenumber, value in zip(x, y, strict=True))
    yield "##END="


def table_bytes(rows: Iterable[Sequence[Cell]], path: Path, title: str) -> bytes:
    return xlsx_bytes(rows, title) if path.suffix.lower() == ".xlsx" else csv_bytes(rows)


def export_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]], path: Path, title: str) -> None:
    check_own_table(path, columns)
    write_atomically(path, table_bytes(chain([columns], rows), path, title))


def check_own_table(path: Path, columns: Sequence[str]) -> None:
    """Only an earlier table with just these columns may be replaced."""
    suffix = checked_suffix(path, RESULT_SUFFIXES)
    if not path.exists() or not path.stat().st_size:
        return
    if suffix == ".xlsx":
        own = _headings(path) == [tuple(columns)]
    else:
        with path.open("rb") as file:
            own = file.readline(4096) == csv_bytes([columns])
    if not own:
        raise SeedStationError("export.would_replace_other", path=path)


def _headings(path: Path) -> list[tuple[object, ...]]:
    """The first row of each sheet."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        try:
            return [next(sheet.values, ()) for sheet in load_workbook(file, read_only=True)]
        except Exception:  # not a workbook; openpyxl's errors share no narrower class
            return []


def export_spectra(lots: Sequence[Lot], path: Path) -> list[str]:
    """Each sample's mean absorbance on the method's axis. Returns the samples that have none, being rejected."""
    suffix = checked_suffix(path, SPECTRUM_SUFFIXES)
    spectra, without = [], []
    for lot in lots:
        for record in lot.records.values():
            axis, absorbance = record.method.axis, record.result.spectrum
            if axis is None or absorbance is None:
                without.append(record.name)
            else:
                spectra.append(NamedSpectrum(lot.id, record.name, lot.simulated, axis, absorbance))
    if not spectra:
        raise SeedStationError("export.no_spectra")
    keep_other_files(path, [lot.id for lot in lots], lambda heading: _SPECTRA_HEADING.fullmatch(",".join(heading)))
    write_atomically(path, _spectra_table(spectra) if suffix == ".csv" else jcamp_bytes(spectra))
    return without


def export_record(lot: Lot, record: SampleRecord) -> dict[str, object]:
    """The line that `export --json` prints."""
    return record.summary.as_record() | {
        "lot": lot.id,
        "override": record.override,
        "exclusion": record.exclusion,
        "method": record.method.card.name,
        "method_sha256": record.method.sha256,
        "simulated": lot.simulated,
    }


def _spectra_table(spectra: Sequence[NamedSpectrum]) -> bytes:
    axis = spectra[0].wavenumbers
    if not all(np.array_equal(each.wavenumbers, axis) for each in spectra):
        raise SeedStationError("export.axes_differ")
    header: list[Cell] = ["sample", "lot", "group", "unit", *_rounded(axis)]
    rows = ([_marked(each), each.lot, each.lot, "absorbance", *_rounded(each.absorbance)] for each in spectra)
    return csv_bytes(chain([header], rows))


def _marked(spectrum: NamedSpectrum) -> str:
    """The example's mark goes in the name, the one column that stays when a table is edited into references."""
    return f"{spectrum.sample} ({SIMULATED_MARK})" if spectrum.simulated else spectrum.sample


def _rounded(values: Floats) -> list[Cell]:
    return values.astype(np.float64).round(7).tolist()


def keep_other_files(
    path: Path, lot_ids: Sequence[str] | None, is_own_heading: Callable[[list[str]], object], title: str = ""
) -> None:
    """Scans, references and sample sheets end as exports do. Only the same export of the same lots is replaced.

    Without `lot_ids`, it may be of any lots. `title` is that of a workbook's one sheet.
    """
    if not (path.is_file() and path.stat().st_size):
        return
    try:
        exported = _lots_exported(path, is_own_heading, title)
    except Exception:  # the workbook parser raises all kinds for a file that is none
        exported = []

    def plain(lot_id: str) -> str:
        return "".join(lot_id.lstrip("'").casefold().split())

    if not exported or (lot_ids is not None and not set(map(plain, exported)) <= set(map(plain, lot_ids))):
        raise SeedStationError("export.would_replace", path=path)


def _lots_exported(path: Path, is_own_heading: Callable[[list[str]], object], title: str) -> list[str]:
    def lots_in(rows: Iterator[Sequence[object]]) -> list[str]:
        heading = [str(cell) for cell in next(rows)]
        return [str(row[heading.index("lot")]) for row in rows] if is_own_heading(heading) else []

    if path.suffix.lower() == ".xlsx":
        from openpyxl import load_workbook

        with closing(load_workbook(path, read_only=True)) as workbook:
            return lots_in(workbook[title].values) if workbook.sheetnames == [title] else []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return lots_in(csv.reader(file)) if path.suffix.lower() == ".csv" else _JCAMP_LOT.findall(file.read())


def checked_suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise SeedStationError("export.suffix", file=path.name, suffixes=allowed)
    return path.suffix.lower()
