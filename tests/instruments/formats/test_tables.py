import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.cells import number, numbers
from seedstation.instruments.formats.units import suggest_unit
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.instrument_files import X, Y, as_text, pairs, read, sample_rows, workbook

ROWS = sample_rows()
HEADER, *BODY = ROWS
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
        (as_text([HEADER, ["", *BODY[0][1:]]]), "Row 2 has no sample name"),
        (as_text([HEADER]), "no spectra under it"),
        (as_text(ROWS).replace("fold", "Class"), 'more than one "class"'),
        (as_text(ROWS).replace("sample", "seed"), "which column names the samples"),
        (as_text(ROWS).encode("cp1252"), "letters that cannot be read"),
        (workbook(good=ROWS, bad=[HEADER, BODY[0][:-1]]), 'Sheet "bad": Row 2'),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_fault_in_a_table_is_named(content, cause):
    with pytest.raises(SeedStationError, match=cause):
        read(content)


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
