"""One small spectrum written in every format, by the formats' layouts and not by the readers' code."""

import io
import struct

import numpy as np

from seedstation.common.files import SourceFile
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.instruments.formats.table_model import ReadOptions, TableChoice
from seedstation.instruments.reading import read_spectra
from seedstation.spectra.spectrum import Spectrum, Unit

X = np.linspace(4000, 460, 60)
# Two decimals, among them some with a leading zero.
Y = np.round(0.05 + np.exp(-(((X - 1650) / 200) ** 2)) + 0.4 * np.exp(-(((X - 3300) / 300) ** 2)), 2)


def read(content, name="scan.dat", **choice):
    source = SourceFile.holding(name, content.encode() if isinstance(content, str) else content)
    return read_spectra(source, ReadOptions(choice=TableChoice(**choice)))


def pairs(separator=",", mark=".", y=Y, x=X):
    return "".join(f"{a:.2f}\0{b:.2f}\n" for a, b in zip(x, y, strict=True)).replace(".", mark).replace("\0", separator)


def sp(unit=Unit.ABSORBANCE, **details):
    return write_sp(Spectrum("scan", X, Y, unit, details))


def peds(technique="IR", binary=False, y_label="A", count=None):
    kind, version = ("BINARY", "1.60") if binary else ("ASCII", "4.00")
    lines = [f"PE {technique}       SUBTECH     SPECTRUM    {kind}       PEDS        {version}", "  -1", "SEED.SP"]
    lines += ["24/03/05", "14:20:18.00", "24/03/06", "09:00:00.00", "Analyst", "Seed 7", "460.0"]
    if binary:
        described = {11: "16", 21: "SPECTRUM ONE,CPU32", 25: "60424", 28: "4.000000", 30: "RATIO"}
        lines += [described.get(line, "") for line in range(11, 42)]
    lines += ["#HDR", "-1", "-1", "#GR", "CM-1", y_label, "0.01", "0.0", "4000.0", "-60.0", str(count or len(X))]
    header = "\r\n".join([*lines, "8", "1.05", "0.05", "#DATA", ""]).encode()
    return header + (np.round(Y * 100).astype("<i4").tobytes() if binary else pairs("\t").encode())


def spectrum_csv(separator=",", mark=".", units="cm-1,A", y=Y):
    head = f"\ufeffCreated as New Dataset{separator}Seed 7, by Analyst\n{units.replace(',', separator)}\n"
    return (head + pairs(separator, mark, y)).encode()


def series(declared=2):
    head = f'"Name:", ""S5.spp"\n"Num.Spectra:",{declared}\n"Num.Points per Spectrum:",60\n\n'
    rows = "".join(f"{x:g},{y:.2E},{2 * y:.2E}\n" for x, y in zip(X, Y, strict=True))
    return f'{head}"Time (secs)",7.5E+00,3.0E+02\n"Wavenumber"\n{rows}'.encode()


def jcamp(table=None, **changed):
    labels = {"TITLE": "Seed 7", "JCAMP-DX": "4.24", "DATA TYPE": "INFRARED SPECTRUM", "XUNITS": "1/CM"}
    labels |= {"YUNITS": "ABSORBANCE", "YFACTOR": "0.01", "FIRSTX": "4000", "LASTX": "460", "NPOINTS": "60"} | changed
    if table is None:
        lines = (f"{X[at]:g}" + "".join(f"{round(y * 100):+d}" for y in Y[at : at + 6]) for at in range(0, 60, 6))
        table = "##XYDATA=(X++(Y..Y))\n" + "\n".join(lines) + "\n"
    return ("".join(f"##{label}={value}\n" for label, value in labels.items()) + table + "##END=\n").encode()


def shimadzu():
    return ("##TITLE=Seed 7\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=1/CM\n##YUNITS=Abs\n" + pairs("  \t")).encode()


def jasco(separator=",", mark=".", kind="INFRARED SPECTRUM"):
    head = f"TITLE,Seed 7\nDATA TYPE,{kind}\nDATE,24/03/05\nTIME,14:20:18\nXUNITS,1/CM\nYUNITS,ABSORBANCE\nNPOINTS,60\n"
    foot = "\n##### Extended Information\n機種名,FT/IR-4600\n積算回数,16\n分解,4 cm-1\n"
    text = head.replace(",", separator) + "XYDATA\n" + pairs(separator, mark) + foot.replace(",", separator)
    return text.encode("cp932")


def asp(count=60):
    return "".join(f"{each}\r\n" for each in [count, 4000.0, 460.0, 1, 2, 4, *(f"{y:.2f}" for y in Y)]).encode()


def spc(x_type=1, y_type=2, spectra=1):
    floats = 0x80
    flags = 4 if spectra > 1 else 0
    head = struct.pack("<BBBBIddIBB", flags, 0x4B, 0, floats, len(Y), X[0], X[-1], spectra, x_type, y_type)
    parts = (struct.pack("<BBH28x", 0, floats, at) + (Y * (at + 1)).astype("<f4").tobytes() for at in range(spectra))
    return head.ljust(512, b"\0") + b"".join(parts)


def opus(with_result=True):
    def status(y):
        entries = [("NPT", 0, struct.pack("<i", len(y))), ("DPF", 0, struct.pack("<i", 1)), ("DXU", 3, b"WN\0\0")]
        figures = {"FXV": X[0], "LXV": X[-1], "CSF": 1, "MXY": y.max(), "MNY": y.min()}
        entries += [(key, 1, struct.pack("<d", figure)) for key, figure in figures.items()] + [("END", 0, b"")]
        return b"".join(struct.pack("<4sHH", key.encode(), kind, len(body) // 2) + body for key, kind, body in entries)

    background, absorbance, status_of = 3 | 2 << 2 | 1 << 10, 3 | 3 << 2 | 4 << 10, 1 << 4
    blocks = []
    for kind, y in [(background, Y + 5), (absorbance, Y)][: 1 + with_result]:
        blocks += [(kind, y.astype("<f4").tobytes()), (kind | status_of, status(y.astype("<f4")))]
    directory, data = b"", b""
    for kind, body in blocks:
        directory += struct.pack("<III", kind, len(body) // 4, 504 + len(data))
        data += body
    return b"\x0a\x0a\xfe\xfe" + struct.pack("<diii", 920622, 24, 40, len(blocks)) + directory.ljust(480, b"\0") + data


def spa(y_code=17):
    content = bytearray(b"Spectral Data File\r\n".ljust(700, b"\0"))
    struct.pack_into("<H", content, 294, 2)
    struct.pack_into("<HII6xHII", content, 304, 2, 500, 200, 3, 700, 4 * len(Y))
    struct.pack_into("<4xIIIff12xI", content, 500, len(Y), 1, y_code, X[0], X[-1], 16)
    return bytes(content) + Y.astype("<f4").tobytes()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def sample_rows():
    return [["sample", "class", "group", "fold", *X]] + [
        [f"s{at}", label, f"tree{at}", at, *np.round(Y * at, 2)] for at, label in enumerate(["Mâle", "B", "B"], 1)
    ]


def as_text(rows, separator=","):
    lines = (separator.join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) for row in rows)
    return "".join(f"{line}\n" for line in lines)


def examples():
    """For each format's name, files whose first spectrum is X and Y, with the unit that they state."""
    stated, unstated = Unit.ABSORBANCE, Unit.UNSTATED
    columns = [("cm-1", "Abs"), *zip(X, Y, strict=True)]
    return {
        "PerkinElmer .sp": [(sp(processing="Absorbance", quality="Noise: Passed", scans="4"), stated)],
        "PerkinElmer .asc or older .sp": [(peds(), stated), (peds(binary=True), stated)],
        "PerkinElmer Spectrum CSV": [(spectrum_csv(*marks), stated) for marks in (",.", ",,", ";,", "\t,")],
        "PerkinElmer time series": [(series(), unstated)],
        "JCAMP-DX": [(jcamp(), stated)],
        "Galactic .spc": [(spc(), stated)],
        "Bruker OPUS": [(opus(), stated)],
        "Thermo OMNIC": [(spa(), stated)],
        "Shimadzu text": [(shimadzu(), stated)],
        "JASCO text": [(jasco(), stated), (jasco(";", ","), stated)],
        "Agilent .asp": [(asp(), stated)],
        "Excel workbook": [(workbook(seed=columns), stated), (workbook(table=sample_rows()), unstated)],
        "Text table": [(pairs("\t").encode(), unstated), (as_text(sample_rows()).encode(), unstated)],
    }
