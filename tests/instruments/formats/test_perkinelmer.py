import struct

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum, Unit
from tests.support.instrument_files import X, Y, pairs, peds, read, series, sp, spectrum_csv


def test_details_survive_writing_and_reading():
    details = {
        "title": "种子 7",
        "description": SIMULATED_MARK,
        "instrument": "Spectrum 400",
        "serial": "/0123",
        "accessory": "Slide Holder",
        "analyst": "Contrôle qualité",
        "time": "2024-03-05T14:20:18-03:30",
        "resolution": "0.5",
        "scans": "16",
        "processing": "Atmospheric Correction; Absorbance",
        "quality": "Water Vapor: Passed; Fringes: Caution",
    }
    (spectrum,) = read(sp(**details), r"C:\scans\seed07_1.sp")
    assert spectrum.details == {"format": "PerkinElmer .sp", **details}
    assert (spectrum.name, spectrum.simulated, spectrum.warnings) == ("seed07_1", True, ())


def test_reshaping_and_the_instruments_own_warnings_are_passed_on():
    (spectrum,) = read(sp(processing="Absorbance; AutoSmooth", quality="Noise: Passed; Blocked Beam: Warning"))
    assert "(AutoSmooth)" in str(spectrum.warnings[0])
    assert "(Blocked Beam)" in str(spectrum.warnings[1])


def test_junk_after_the_description_and_bad_text_do_not_stop_an_import():
    content = sp(analyst="Analyst", time="2024-03-05T14:20:18").replace(b"file\0\0\0\0", b"file\0004D\xff")
    (spectrum,) = read(content.replace(b"Analyst", b"20\xb0C \x81x").replace(b"Mar", b"Mrz"))
    assert spectrum.details["analyst"].startswith("20")
    assert read(content.replace(b"Analyst", b"at 20\xb0C"))[0].details["analyst"] == "at 20°C"
    assert "time" not in spectrum.details


def test_energy_is_a_sample_to_ask_about_unless_the_beam_was_single():
    (spectrum,) = read(sp(Unit.OTHER))
    assert (spectrum.unit, spectrum.details["unit label"]) == (Unit.OTHER, "EGY")
    assert read(spectrum_csv(units="cm-1,EGY"))[0].unit is Unit.OTHER
    with pytest.raises(SeedStationError, match="background"):
        read(peds(binary=True, y_label="EGY").replace(b"RATIO", b"SINGLE BEAM"))


@pytest.mark.parametrize("count", [59, 61, 2**32 - 1])
def test_a_wrong_point_count_is_refused(count):
    content = sp().replace(struct.pack("<HI", 0x752B, 60), struct.pack("<HI", 0x752B, count))
    with pytest.raises(SeedStationError, match=f"declares {count:,} points but holds 60"):
        read(content)


def test_a_value_that_is_no_number_is_refused_with_its_place():
    with pytest.raises(SeedStationError, match="no usable number at 3940"):
        read(write_sp(Spectrum("scan", X, np.where(X == 3940, np.nan, Y), Unit.ABSORBANCE)))


def test_an_uneven_axis_cannot_be_written():
    with pytest.raises(ValueError, match="evenly spaced"):
        write_sp(Spectrum("scan", np.geomspace(4000, 460, 60), Y, Unit.ABSORBANCE))


def test_the_older_header_gives_its_details():
    details = read(peds(binary=True) + b"\0" * 4)[0].details
    assert (details["time"], details["analyst"]) == ("2024-03-05T14:20:18", "Analyst")
    assert [details[key] for key in ("instrument", "serial", "scans", "resolution")] == [
        "SPECTRUM ONE",
        "60424",
        "16",
        "4",
    ]
    assert "instrument" not in read(peds())[0].details


def test_asc_with_decimal_commas():
    np.testing.assert_array_equal(read(peds().replace(b".", b","))[0].values, Y)


@pytest.mark.parametrize("binary", [False, True])
def test_the_older_header_cannot_claim_more_than_is_there(binary):
    with pytest.raises(SeedStationError, match="declares 61 points"):
        read(peds(binary=binary, count=61))
    with pytest.raises(SeedStationError, match="limit of 500,000 points"):
        read(peds(binary=binary, count=10**12))


def test_decimal_commas_between_commas_keep_zeros_and_signs():
    y = np.round(Y - 0.1, 2)
    assert b"4000,00,-0,05" in spectrum_csv(",", ",", y=y)
    (spectrum,) = read(spectrum_csv(",", ",", y=y))
    np.testing.assert_array_equal(spectrum.values, y)
    assert spectrum.details["description"] == "Seed 7, by Analyst"


def test_decimal_commas_that_a_spreadsheet_has_split_are_refused():
    resaved = "".join(",".join(str(int(part)) for part in line.split(",")) + "\n" for line in pairs(",", ",").split())
    with pytest.raises(SeedStationError, match="split at their decimal commas"):
        read("cm-1,A\n" + resaved)


def test_a_quotation_mark_in_the_description_is_text():
    np.testing.assert_array_equal(read(spectrum_csv().replace(b"Seed", b'"Seed'))[0].values, Y)


def test_a_translated_first_line():
    (spectrum,) = read("Criado como novo conjunto de dados;Semente\r\ncm-1;%T\r\n" + pairs(";", ",", Y * 90))
    assert (spectrum.unit, spectrum.details["description"]) == (Unit.PERCENT_TRANSMITTANCE, "Semente")


def test_spectra_missing_from_a_series_give_a_warning():
    first, second = read(series(declared=5), "run.csv")
    assert tuple(map(str, first.warnings)) == ("The file declares 5 spectra but holds 2.",)
    assert (second.name, second.details["description"]) == ("run 2", "At 300 s")
    np.testing.assert_allclose(second.values, 2 * Y)


@pytest.mark.parametrize(("name", "encoding"), [("管理员", "gbk"), ("田中", "cp932"), ("Prüfer", "cp1252")])
def test_names_in_the_code_page_of_the_pc_survive(name, encoding):
    stored = name.encode(encoding)
    assert read(sp(analyst="@" * len(stored)).replace(b"@" * len(stored), stored))[0].details["analyst"] == name
    assert read(peds().replace(b"Analyst", stored))[0].details["analyst"] == name
    exported = spectrum_csv()[3:].replace(b"Analyst", stored)
    assert read(exported)[0].details["description"] == f"Seed 7, by {name}"
