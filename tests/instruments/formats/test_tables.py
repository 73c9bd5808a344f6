import io
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.cells import number, numbers
from seedstation.instruments.formats.units import suggest_unit
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.instrument_files import X, Y, as_text, pairs, read, sample_rows, workbook

ROWS = sample_rows()
HEADER, *BODY = ROWS
POINTS = [[*row[:3], x, y] for row in BODY for x, y in zip(X, row[4:], strict=True)]
SAVED_PAIRS = {
    "semicolons": pairs(";", ","),
    "tabs": pairs("\t", ","),
    "aligned": "".join(f"{x:12.2f}{y:12.4f}\n" for x, y in zip(X, Y, strict=True)),
    "commas for both": pairs(",", ","),
    "quoted": "".join(f'"{x:,.2f}","{y}"\n' for x, y in zip(X, Y, strict=True)),
    "exponents": "".join(f"{x:.6e};{y:.6e}\n" for x, y in zip(X, Y, strict=True)).replace(".", ","),
    "mark before the first number": "\ufeff" + pairs(),
    "old line ends": pairs().replace("\n", "\r"),
    "title and notes": "Seed 7, second pellet\nScans,16\n\n" + pairs() + "\n# exported\nMean,0.3\n",
    "empty rows and columns": "".join(f",{line},\n,,,\n" for line in pairs().split()),
    "row numbers": ",x,y\n" + "".join(f"{at},{line}\n" for at, line in enumerate(pairs().split())),
    "name in each row": "".join(f"seed,{line}\n" for line in pairs().split()),
    "Unicode text": pairs("\t").encode("utf-16"),
    "second axis": as_text([["µm", "cm-1", "y"], *((f"{1e4 / x:.4f}", x, y) for x, y in zip(X, Y, strict=True))]),
    "nm beside it": as_text([["nm", "cm-1", "y"], *zip(1e7 / X, X, Y, strict=True)]),
    "average beside it": as_text([["cm-1", "y", "Average"], *zip(X, Y, Y, strict=True)]),
    "columns swapped": pairs(x=Y, y=X),
    "sorted by value": pairs(x=X[np.argsort(Y)], y=np.sort(Y)),
    "workbook": workbook(notes=[["Measured twice"]], data=[[], *([None, x, y] for x, y in zip(X, Y, strict=True))]),
}
SAVED_TABLES = {
    "semicolons": as_text(ROWS, ";").replace(".", ","),
    "title and capitals": as_text([["Lot 7"], [], ["SAMPLE", " Class", "Group:", *HEADER[3:]], *BODY, [""] * 64]),
    "named columns last": as_text([row[4:] + row[:4] for row in ROWS]),
    "headings from R": as_text([[*HEADER[:4], *(f"X{x:g}" for x in X)], *BODY]),
    "headings with units": as_text([[*HEADER[:4], *(f"{x:g} cm-1" for x in X)], *BODY]),
    "pasted together": as_text([HEADER, BODY[0], HEADER, *BODY[1:]]),
    "totals": as_text([*ROWS, ["Total", "", "", "", *Y]]),
    "separate accents": as_text(ROWS).replace("â", "a\u0302"),
    "turned": as_text(zip(*(row[:3] + row[4:] for row in ROWS), strict=True)),
    "workbook": workbook(table=[["Lot 7"], *ROWS]),
    "older workbook": Path(__file__).with_name("table.xls").read_bytes(),
    "Western code page": as_text(ROWS).encode("cp1252"),
    "Unicode text": as_text(ROWS, "\t").encode("utf-16"),
    "usual headings": as_text([["Sample ID", "Variety", "Group No.", *HEADER[3:]], *BODY]),
    "Chinese headings": as_text([["样品编号", "类别", "分组", *HEADER[3:]], *BODY]).encode("gb18030"),
    "prefixes": as_text([[*HEADER[:4], *(f"Wavenumber_{x:g}" for x in X)], *BODY]),
    "a matrix from R": as_text([[*HEADER[:4], *(f"spc1.{x:g}" for x in X)], *BODY]),
    "unit in the first heading": as_text([[*HEADER[:4], "4000 (1/cm)", *X[1:]], *BODY]),
    "no heading for R's names": as_text([HEADER[1:], *BODY], " "),
    "R's row numbers": as_text([HEADER, *([at, *row] for at, row in enumerate(BODY, 1))], " "),
    "names over wavenumbers": as_text([[*HEADER[:4], *(f"V{at}" for at in range(60))], [*[""] * 4, *X], *BODY]),
    "a row of units": as_text([HEADER, [*[""] * 4, *["Abs"] * 60], *BODY]),
    "second block": as_text([[*HEADER, *(f"snv_{x:g}" for x in X)], *([*row, *-Y] for row in BODY)]),
    "nm above cm-1": as_text([["nm", "", "", "", *(1e7 / X)], ["cm-1", "", "", "", *X], *BODY]).replace(
        "nm,,,", "sample (nm),class,group,fold"
    ),
    "summaries": as_text([*ROWS, ["Mean of B", "B", "", "", *Y], ["SD", "", "", "", *Y[:9]]]),
    "long": as_text([[*HEADER[:3], "wavenumber", "value"], *POINTS]),
    "long, with units": as_text([[*HEADER[:3], "wn", "y"], ["", "", "", "cm-1", "a.u."], *POINTS]).replace(
        "Mâle,", "Mâle ,", 1
    ),
    "long, by wavenumber": as_text([[*HEADER[:3], "cm-1", "y"], *sorted(POINTS, key=lambda point: -point[3])]),
    "labels on another sheet": workbook(
        table=[row[:1] + row[4:] for row in ROWS], labels=[HEADER[:3], *(row[:3] for row in BODY[::-1])]
    ),
    "lab values on another sheet": workbook(lab=[["sample", "oil", "ash"], *([r[0], 30, 2] for r in BODY)], table=ROWS),
}


@pytest.mark.parametrize("way", SAVED_PAIRS)
def test_every_way_of_saving_two_columns_gives_the_same_spectrum(way):
    (spectrum,) = read(SAVED_PAIRS[way], "seed.csv")
    assert (spectrum.name, spectrum.unit) == ("seed", Unit.UNSTATED)
    falling = np.argsort(-spectrum.wavenumbers)
    np.testing.assert_array_equal([spectrum.wavenumbers[falling], spectrum.values[falling]], [X, Y])


@pytest.mark.parametrize("way", SAVED_TABLES)
def test_every_way_of_saving_a_table_gives_the_same_samples(way):
    spectra = read(SAVED_TABLES[way])
    described = [[each.details[key] for key in ("sample", "class", "group")] for each in spectra]
    assert described == [row[:3] for row in BODY]
    assert [(each.name, each.unit) for each in spectra] == [(row[0], Unit.UNSTATED) for row in BODY]
    np.testing.assert_array_equal([each.values for each in spectra], [row[4:] for row in BODY])
    np.testing.assert_array_equal(spectra[0].wavenumbers, X)
    assert all(each.wavenumbers is spectra[0].wavenumbers for each in spectra)


def test_numbered_samples_are_not_taken_for_wavenumbers():
    names = list(range(1001, 1041))
    in_rows = as_text([["sample", *X], *([name, *Y] for name in names)])
    in_columns = as_text([["cm-1", *names], *([x, *[y] * 40] for x, y in zip(X, Y, strict=True))])
    indented = "".join(f",{line}\n" for line in in_columns.split())
    for table in (in_rows, in_columns, indented):
        spectra = read(table)
        assert [each.name for each in spectra] == list(map(str, names))
        np.testing.assert_array_equal(spectra[-1].values, Y)
    with pytest.raises(SeedStationError, match="corner cell"):
        read(in_columns.removeprefix("cm-1"))


def test_spectra_pasted_side_by_side_keep_their_own_axes_and_names():
    points = [[x, y, x + 1, 2 * y][: 4 if x > 600 else 2] for x, y in zip(X, Y, strict=True)]
    first, second = read(as_text([["seed 1", "", "seed 2", ""], ["cm-1", "A", "cm-1", "A"], *points]))
    assert (first.name, second.name, second.unit) == ("seed 1", "seed 2", Unit.ABSORBANCE)
    np.testing.assert_array_equal([second.wavenumbers, second.values], [X[X > 600] + 1, 2 * Y[X > 600]])


@pytest.mark.parametrize(
    ("titles", "unit"),
    [
        ("Wavenumber (cm-1) Absorbance", Unit.ABSORBANCE),
        ("cm-1,log(1/R)", Unit.ABSORBANCE),
        ("1/cm,T (%)", Unit.PERCENT_TRANSMITTANCE),
        ("cm⁻¹,Transmittance", Unit.TRANSMITTANCE),
        ("cm-1,%R", Unit.REFLECTANCE),
        ("cm-1,Kubelka-Munk", Unit.OTHER),
        ("cm-1,Seed (A)", Unit.UNSTATED),
    ],
)
def test_a_heading_states_the_unit(titles, unit):
    assert read(f"{titles}\n" + pairs("," if "," in titles else " "))[0].unit is unit


def test_samples_called_a_and_t_have_no_unit():
    spectra = read(as_text([["cm-1", "A", "T"], *zip(X, Y, Y, strict=True)]))
    assert [(each.name, each.unit) for each in spectra] == [("A", Unit.UNSTATED), ("T", Unit.UNSTATED)]


def test_padding_at_an_end_is_dropped():
    np.testing.assert_array_equal(read(pairs(y=[0, *Y[1:]]))[0].wavenumbers, X[1:])


def test_a_last_number_that_is_short_by_chance_is_no_cut():
    assert read(pairs(y=[*[0.25] * 59, 0.5]).removesuffix("0\n"))[0].values[-1] == 0.5


def test_missing_spectra_give_a_warning():
    assert "Row 3 (s9)" in str(read(as_text([HEADER, BODY[0], ["s9", "B"]]))[0].warnings[0])
    columns = as_text([["cm-1", "s1", "s2", "s3"], *([x, y, "", y] for x, y in zip(X, Y, strict=True))])
    assert tuple(map(str, read(columns)[0].warnings)) == ('The column "s2" holds no spectrum.',)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pairs().replace("3880.00,0.06", "3880.00,NaN"), "Row 3 has no usable number in column 2"),
        (pairs().replace("3880.00", "#REF!"), "Row 3 has no usable number in column 1"),
        ("cm-1,A\n" + pairs().replace("4000.00", "n/a"), "Row 2 has no usable number in column 1"),
        (pairs() + pairs(), "repeat"),
        (pairs() + pairs(x=X + 30), "turn back"),
        (pairs()[:-2], "middle of a number"),
        (as_text([HEADER, BODY[0][:-1]]), "Row 2 has no usable number in column 64"),
        (as_text([HEADER, ["s", "1", *BODY[0][1:]]]), "Row 2 has more cells"),
        (as_text([HEADER, ["", *BODY[0][1:]], BODY[1]]), "Row 2 has no sample name"),
        (as_text([HEADER]), "no spectra under it"),
        (as_text(ROWS).replace("fold", "Class"), 'more than one "class"'),
        (as_text(ROWS).replace("â", "\ufffd"), "letters that cannot be read"),
        (as_text(ROWS).replace("Mâle", "霉").replace("B", "未霉").encode("gbk"), 'cannot be read \\("ù"'),
        (as_text([["class", *range(1, 61)], *(["a", *Y] for _ in range(12))]), "headings are column numbers"),
        (as_text([[*(f"V{at}" for at in range(1, 61))], *(Y * at for at in range(1, 50))]), "are column numbers"),
        (as_text([[*Y, 0] for _ in range(12)]), "no row or column of wavenumbers"),
        (as_text([[50, *(Y * at)] for at in range(1, 50)]), "no row or column of wavenumbers"),
        (as_text([Y * 3000 + at for at in range(300, 312)]), "no row or column of wavenumbers"),
        (as_text([["oil", "moisture"], *zip(Y * 40, Y * 9, strict=True)]), "no row or column of wavenumbers"),
        (as_text([[*HEADER[:3], "wn", "y"], *POINTS]).replace("3940.00", "#DIV/0!", 1), "Row 3 has no usable number"),
        ("nm;A\n" + pairs(";", x=np.linspace(1.1, 2.28, 60)), "mark for thousands"),
        ("#d 60x1\n#r seed\n#c " + as_text([X], " ") + as_text(zip(Y)), "Pirouette"),
        (workbook(good=ROWS, bad=[HEADER, BODY[0][:-1]]), 'Sheet "bad": Row 2'),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_fault_in_a_table_is_named(content, cause):
    with pytest.raises(SeedStationError, match=cause):
        read(content)


@pytest.mark.parametrize(("damage", "column"), [("#REF!", 1), ("4OOO", 1), ("", 1), ("46O", 60), ("n/a", 30)])
def test_a_point_whose_heading_is_damaged_is_reported_and_names_nothing(damage, column):
    table = [["class", *X], *(["a", *(Y * at)] for at in (1, 2, 3))]
    table[0][column] = damage
    first, *_ = read(as_text(table), "t.csv")
    assert (first.name, len(first.values)) == ("t 1", 59)
    assert f"Column {column + 1} lies among" in str(first.warnings[0])


def test_a_last_row_whose_wavenumber_is_damaged_is_reported():
    assert "Row 60 lies under" in str(read(pairs().replace("\n460.00", "\n#REF!"))[0].warnings[0])


def test_neighbours_under_one_rounded_heading_are_averaged():
    axis = np.repeat(np.arange(3000, 3040), 2)
    (spectrum,) = read(as_text([["sample", *axis], ["s", *np.arange(80.0)]]))
    np.testing.assert_array_equal([spectrum.wavenumbers, spectrum.values], [axis[::2], np.arange(0.5, 80, 2)])
    assert "seem rounded" in str(spectrum.warnings[0])


def test_prefixed_sample_numbers_are_not_taken_for_wavenumbers():
    names = [f"seed{number}" for number in range(301, 341)]
    for corner in ("", "x", "sample", "ID"):
        spectra = read(as_text([[corner, *names], *([x, *[y] * 40] for x, y in zip(X, Y, strict=True))]))
        assert [each.name for each in spectra] == names


def test_columns_from_r_keep_their_names():
    spectra = read(as_text([["wn", "a", "b"], *zip(range(1, 61), X, Y, 2 * Y, strict=True)], " "))
    assert [(each.name, each.values[0]) for each in spectra] == [("a", Y[0]), ("b", 2 * Y[0])]


def test_a_long_table_keeps_scans_apart_and_names_its_unit():
    rows = [[name, x, scan * y] for name in ("a", "b") for scan in (1, 2) for x, y in zip(X, Y, strict=True)]
    spectra = read(as_text([["ID", "Wavenumber", "Absorbance"], *rows]))
    assert [(each.name, each.unit) for each in spectra] == [(name, Unit.ABSORBANCE) for name in "aabb"]
    np.testing.assert_array_equal([each.values for each in spectra], [Y, 2 * Y, Y, 2 * Y])


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("gbk", ["正常", "霉变", "好"]),
        ("big5", ["正常", "發霉", "蟲蛀"]),
        ("cp932", ["健全", "カビ", "不良"]),
        ("cp1252", ["gesund", "grün", "abîmé"]),
        ("cp1250", ["zdrowe", "spleśniałe", "pęknięte"]),
        ("cp1251", ["здоровые", "плесень", "битые"]),
        ("utf-8", ["α", "Ø", "25°"]),
    ],
)
def test_names_survive_what_excel_saves_however_far_down_they_stand(encoding, classes):
    plain = [[f"p{at}", "plain", *Y] for at in range(700)]
    table = as_text([["sample", "class", *X], *plain, *([f"s{at}", name, *Y] for at, name in enumerate(classes))])
    assert [each.details["class"] for each in read(table.encode(encoding))[-3:]] == classes


def test_a_stray_cell_far_out_is_refused_before_memory_runs_out():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(saved := io.BytesIO())
    with pytest.raises(SeedStationError, match="limit of 40,000,000 cells"):
        read(saved.getvalue())


def test_numbers_as_people_write_them():
    cells = ["1.5", " 1,5 ", "−1,5e+001", "1,234.5", "1.234,5", "1\xa0234", "１．５", "12_1", "", "1.2.3"]
    expected = [1.5, 1.5, -15, 1234.5, 1234.5, 1234, 1.5, np.nan, np.nan, np.nan]
    np.testing.assert_array_equal([number(cell) for cell in cells], expected)
    np.testing.assert_array_equal([numbers([cell])[0] for cell in cells], expected)


@pytest.mark.parametrize(
    ("values", "unit"), [(Y, Unit.ABSORBANCE), (10**-Y, Unit.TRANSMITTANCE), (100 * 10**-Y, Unit.PERCENT_TRANSMITTANCE)]
)
def test_the_suggested_unit_follows_the_shape(values, unit):
    assert suggest_unit(Spectrum("scan", X, values, Unit.UNSTATED)) is unit
