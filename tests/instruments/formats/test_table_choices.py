"""What is proposed for a table's axis, columns and sheets, what is asked instead, and what a person's answer does."""

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.units import Axis
from tests.support import instrument_files as files
from tests.support.instrument_files import X, Y, as_text, pairs, read, workbook

NM = np.arange(1100, 2500, 20)[:60] + 200
CLASSES = ["sound"] * 3 + ["mouldy"] * 3
NAMES = [f"s{at}" for at in range(6)]


def table(columns, axis=X, factor=1):
    rows = zip(*columns.values(), strict=True)
    return [[*columns, *axis], *([*row, *(factor * (Y + at))] for at, row in enumerate(rows))]


def said(spectra, key):
    return [each.details.get(key) for each in spectra]


@pytest.mark.parametrize(
    "content",
    [
        as_text([["Sample / wavelength (nm)", *NM], ["s", *Y]]),
        as_text([["NIR log(1/R), 1300-2480 nm"], ["sample", *NM], ["s", *Y]]),
        as_text([["sample", *(f"{each} nm" for each in NM)], ["s", *Y]]),
        as_text([["sample", *(f"nm{each}" for each in NM)], ["s", *Y]]),
        as_text([["sample", "wavelength", "value"], *(["s", x, y] for _ in "12" for x, y in zip(NM, Y, strict=True))]),
        "Wellenlänge;Extinktion\n" + pairs(";", ",", x=NM),
        ("波长,吸光度\n" + pairs(x=NM)).encode("gbk"),
        "Wavelength (nm) Abs\n" + pairs(" ", x=NM),
        "Wavelength (µm),A\n" + pairs(x=NM / 1000),
        "Created as New Dataset,Seed 7\nnm,A\n" + pairs(x=NM),
        files.jcamp(
            "##XYPOINTS=(XY..XY)\n" + pairs(x=NM), XUNITS="NANOMETERS", YFACTOR="1", FIRSTX="1300", LASTX="2480"
        ),
        files.write_sp(files.Spectrum("scan", NM, Y, files.Unit.ABSORBANCE)).replace(b"cm-1", b"nm\0\0"),
    ],
    ids=range(12),
)
def test_a_stated_wavelength_is_converted_and_never_overruled(content):
    spectrum = read(content, axis=Axis.WAVENUMBER)[0]
    np.testing.assert_allclose([spectrum.wavenumbers, spectrum.values], [1e7 / NM, Y])


@pytest.mark.parametrize(
    ("content", "numbers", "question"),
    [(pairs(x=NM), NM, "as a near-infrared one in nm"), ("Wavelength,A\n" + pairs(x=X + 6000), X + 6000, "headed as")],
    ids=["bare", "misnamed"],
)
def test_an_axis_that_could_be_either_is_asked_about(content, numbers, question):
    with pytest.raises(SeedStationError, match=f"{question}.*--axis"):
        read(content)
    np.testing.assert_allclose(read(content, axis=Axis.NANOMETRE)[0].wavenumbers, 1e7 / numbers)
    np.testing.assert_allclose(read(content, axis=Axis.WAVENUMBER)[0].wavenumbers, numbers)


def test_a_range_that_small_near_infrared_instruments_share_gets_a_warning():
    assert "may be in nm" in str(read(pairs(x=np.linspace(900, 1700, 60)))[0].warnings[0])


@pytest.mark.parametrize("rows", [[["Ground to 250 µm, laser 633 nm"], ["sample"]], [["Particle size (nm)"]]])
def test_another_length_says_nothing_of_the_axis(rows):
    axis = np.linspace(700, 1880, 60)
    spectrum = read(as_text([*rows[:-1], [*rows[-1], *axis], ["s", *Y]]))[0]
    assert (spectrum.wavenumbers.tolist(), spectrum.warnings) == (axis.tolist(), ())


@pytest.mark.parametrize(
    ("columns", "samples", "classes"),
    [
        ({"class": CLASSES, "moisture": [8, 9, 10] * 2}, [None] * 6, CLASSES),
        ({"moisture": [8.5, 9.5, 10.5, 11.5, 12.5, 13.5]}, [None] * 6, [None] * 6),
        ({"Variety": CLASSES}, [None] * 6, CLASSES),
        ({"Bezeichnung": NAMES, "label": [0, 0, 0, 1, 1, 1]}, NAMES, list("000111")),
        ({"label": NAMES}, NAMES, [None] * 6),
        ({"ID": NAMES, "y": [1.5, 2.5, 1.5, 3.5, 1.5, 1.5]}, NAMES, [None] * 6),
        ({"ID": NAMES, "Species": ["tea"] * 6, "Variety": CLASSES}, NAMES, CLASSES),
        ({"ID": NAMES, "Species": list("ababab"), "Variety": CLASSES}, NAMES, [None] * 6),
        ({"sample": list("aabbcc"), "type": ["top", "bottom"] * 3}, list("aabbcc"), [None] * 6),
        ({"quality": ["good", "average"] * 3}, [None] * 6, ["good", "average"] * 3),
        ({"ID": [1, 2, 3] * 2, "class": CLASSES}, [f"{c} {n}" for c in CLASSES[2:4] for n in (1, 2, 3)], CLASSES),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_roles_are_proposed_from_headings_and_values(columns, samples, classes):
    spectra = read(as_text(table(columns)))
    assert (said(spectra, "sample"), said(spectra, "class")) == (samples, classes)


def test_a_batch_is_the_group_only_where_each_class_has_several():
    for batches, groups in ((list("xyzxyz"), list("xyzxyz")), (list("xxxyyy"), [None] * 6)):
        assert said(read(as_text(table({"sample": NAMES, "class": CLASSES, "Batch": batches}))), "group") == groups


def test_repeated_words_under_an_unknown_heading_are_asked_about():
    content = as_text(table({"Herkunft": CLASSES, "oil": range(6)}))
    with pytest.raises(SeedStationError, match=r'columns are "Herkunft" \(sound\), "oil".*--sample-column'):
        read(content)
    assert said(read(content, columns={"sample": "herkunft"}), "sample") == CLASSES
    assert said(read(content, columns={"class": "Herkunft"}), "class") == CLASSES
    assert said(read(content, columns={"sample": "none"}), "sample") == [None] * 6
    with pytest.raises(SeedStationError, match=r'no column "Sorte"\. Its columns are "Herkunft"'):
        read(content, columns={"class": "Sorte"})


@pytest.mark.parametrize(
    ("title", "copy", "question"),
    [
        ("SNV", table({"sample": NAMES}), "processed copies"),
        ("Sheet2", [["sample", *X], *([name.upper(), *(Y - Y.mean())] for name in NAMES)], "processed copies"),
        ("day 2", table({"sample": NAMES}, factor=2), "samples of the same names"),
    ],
    ids=["by title", "by values", "by names"],
)
def test_sheets_of_the_same_samples_are_never_merged_unasked(title, copy, question):
    content = workbook(first=table({"sample": NAMES}), **{title: copy})
    with pytest.raises(SeedStationError, match=f"{question}.*--worksheet"):
        read(content)
    assert said(read(content, worksheets=("First",)), "sheet") == ["first"] * 6
    assert len(read(content, worksheets=("first", title))) == 12
    with pytest.raises(SeedStationError, match='no sheet "third"'):
        read(content, worksheets=("third",))


def test_rows_above_the_columns_describe_them():
    labels = ["sound"] * 20 + ["mouldy"] * 20
    above = [["Sample Number:", *range(1001, 1041)], ["Group Code:", *[1] * 20, *[2] * 20], ["Wavenumbers", *labels]]
    content = as_text([*above, *([x, *[y] * 40] for x, y in zip(X, Y, strict=True))])
    spectra = read(content, columns={"class": "row 3"})
    assert (said(spectra, "class"), said(spectra, "group")) == (labels, [None] * 40)
    np.testing.assert_array_equal([spectra[0].wavenumbers, spectra[0].values], [X, Y])


def test_a_sheet_for_each_class():
    sheet = [["cm-1", "seed1", "seed2"], *zip(X, Y, 2 * Y, strict=True)]
    spectra = read(workbook(sound=sheet, mouldy=sheet))
    assert [each.name for each in spectra] == ["sound seed1", "sound seed2", "mouldy seed1", "mouldy seed2"]
    assert said(spectra, "class") == ["sound", "sound", "mouldy", "mouldy"]
    assert said(read(workbook(train=sheet, test=sheet)), "class") == [None] * 4
    named = table({"sample": NAMES[:2]})
    spectra = read(workbook(sound=named, mouldy=named), columns={"class": "sheet"})
    assert said(spectra, "sample") == ["sound s0", "sound s1", "mouldy s0", "mouldy s1"]


def test_lab_values_of_numbered_samples_are_no_spectrum():
    numbers = range(1001, 1041)
    lab = [["No", "oil", "class"], *([number, 30.5 + number % 7, "ab"[number % 2]] for number in numbers)]
    spectra = read(workbook(spectra=table({"sample": numbers}), lab=lab))
    assert said(spectra, "class") == ["b", "a"] * 20


def test_a_fault_on_a_sheet_that_is_not_chosen_does_no_harm():
    good = table({"sample": NAMES})
    assert len(read(workbook(good=good, bad=good[:1]), worksheets=("good",))) == 6


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"sample": NAMES}, as_text([["Lot 7"], ["Sorte", "Probe"], *list(zip(CLASSES, NAMES, strict=True))[::-1]])),
        ({"sample": NAMES, "class": ["old"] * 6}, as_text([["id", "class"], *zip(NAMES, CLASSES, strict=True)])),
        ({"sample": NAMES}, as_text(zip(NAMES, CLASSES, strict=True))),
        ({"oil": [1.5] * 6}, as_text(zip(["Zustand", *CLASSES]))),
        ({"oil": [1.5] * 6}, as_text(zip(CLASSES))),
    ],
    ids=["by name", "in place of the table's", "no heading", "in order", "in order without a heading"],
)
def test_labels_come_from_another_file(tmp_path, columns, labels):
    (tmp_path / "labels.csv").write_text(labels)
    assert said(read(as_text(table(columns)), labels=str(tmp_path / "labels.csv")), "class") == CLASSES


@pytest.mark.parametrize(
    ("labels", "cause"), [("id,class\nx,a\ny,b\n", "names none"), ("id,class\ns0,a\ns0,b\n", "Row 2 is listed twice")]
)
def test_labels_that_cannot_be_followed_are_refused(tmp_path, labels, cause):
    (tmp_path / "labels.csv").write_text(labels)
    with pytest.raises(SeedStationError, match=cause):
        read(as_text(table({"sample": NAMES})), labels=str(tmp_path / "labels.csv"))
