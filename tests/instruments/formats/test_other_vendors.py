import struct

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.spectra.spectrum import Unit
from tests.support.instrument_files import X, Y, asp, jasco, jcamp, pairs, read, shimadzu, spa, spc


def differences(check_offset=0):
    """A table in DIF form, whose lines each start with the last value of the line before."""

    def coded(value, zero, positive, negative):
        digits = str(abs(value))
        return (zero + (negative if value < 0 else positive))[int(digits[0])] + digits[1:]

    whole = [round(y * 100) for y in Y]
    lines = []
    for start, stop in ((0, 31), (30, 60), (59, 60)):
        first = coded(whole[start] + (check_offset if start == 30 else 0), "@", "ABCDEFGHI", "abcdefghi")
        steps = (coded(int(step), "%", "JKLMNOPQR", "jklmnopqr") for step in np.diff(whole[start:stop]))
        lines.append(f"{X[start]:g}{first}{''.join(steps)}\n")
    return "##XYDATA=(X++(Y..Y))\n" + "".join(lines)


@pytest.mark.parametrize(
    "content",
    [
        jcamp(differences()),
        jcamp(YFACTOR="0,01"),
        jcamp(YFACTOR="1.0E-2 $$ a comment"),
        jcamp("##XYPOINTS=(XY..XY)\n" + pairs(", "), YFACTOR="1"),
        jcamp("##XYDATA=(XY..XY)\n" + pairs(","), YFACTOR="1"),
        jcamp("##XYDATA=(X++(Y..Y))\n" + pairs(" ", ","), YFACTOR="1,0"),
        b"\xef\xbb\xbf\r\n" + jcamp().replace(b"\n", b"\r\n") + b"\x1a",
        jcamp().replace(b"##TITLE=Seed 7\n", b""),
    ],
    ids=["differences", "comma factor", "comment", "points", "pairs as data", "comma values", "framed", "untitled"],
)
def test_jcamp_dialects(content):
    (spectrum,) = read(content)
    np.testing.assert_allclose([spectrum.wavenumbers, spectrum.values], [X, Y])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (jcamp(differences(check_offset=3)), "check value"),
        (jcamp(NPOINTS="61"), "61 declared"),
        (jcamp(NPOINTS="4000000000"), "limit of 500,000 points"),
        (jcamp(YFACTOR="unknown"), "YFACTOR is not a number"),
        (jcamp("##XYDATA=(X++(Y..Y))\n" + "4000AJS999999\n" * 500), "limit of 500,000 points"),
        (spa().replace(struct.pack("<f", 4000), struct.pack("<f", np.nan)), "does not give its wavenumbers"),
        (asp(count=61), "declares 61 points but holds 60"),
        (jasco().replace(b"NPOINTS,60", b"NPOINTS,59"), "declares 59 points but holds 60"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_contradicts_itself_is_refused(content, cause):
    with pytest.raises(SeedStationError, match=cause):
        read(content)


@pytest.mark.parametrize(("factor", "unit"), [("0.01", Unit.TRANSMITTANCE), ("0.9", Unit.PERCENT_TRANSMITTANCE)])
def test_the_values_tell_a_fraction_from_a_percentage(factor, unit):
    assert read(jcamp(YUNITS="TRANSMITTANCE", YFACTOR=factor))[0].unit is unit


def test_a_compound_file_gives_its_spectra_without_its_peak_table():
    peaks = jcamp("##PEAK TABLE=(XY..XY)\n3300,40\n1650,100\n", NPOINTS="2")
    link = b"##TITLE=All\n##JCAMP-DX=4.24\n##DATA TYPE=LINK\n##BLOCKS=3\n"
    spectra = read(link + jcamp() + peaks + jcamp(TITLE="Seed 8") + b"##END=\n")
    assert [each.name for each in spectra] == ["Seed 7", "Seed 8"]


def test_an_spc_file_of_several_spectra():
    first, second = read(spc(spectra=2), "run.spc")
    assert (first.name, second.name) == ("run 1", "run 2")
    np.testing.assert_allclose(second.values, 2 * Y, rtol=1e-6)


@pytest.mark.parametrize(
    ("code", "unit"),
    [(16, Unit.PERCENT_TRANSMITTANCE), (11, Unit.REFLECTANCE), (12, Unit.ABSORBANCE), (20, Unit.OTHER)],
)
def test_omnic_units(code, unit):
    assert read(spa(code))[0].unit is unit


def test_plain_pairs_under_jcamp_labels():
    np.testing.assert_array_equal(read(b"##JCAMP-DX=4.24\n" + shimadzu() + b"##END=\n")[0].values, Y)


def test_a_japanese_footer_gives_its_details():
    details = read(jasco())[0].details
    assert [details[key] for key in ("instrument", "scans", "resolution")] == ["FT/IR-4600", "16", "4"]
    assert details["time"] == "2024-03-05T14:20:18"


@pytest.mark.parametrize("key", [27, 102], ids=["history", "interferogram"])
def test_an_omnic_file_whose_other_record_is_cut_is_read_with_a_note(key):
    content = bytearray(spa())
    struct.pack_into("<H", content, 294, 3)
    struct.pack_into("<HII", content, 336, key, 900, 5000)
    (spectrum,) = read(bytes(content))
    np.testing.assert_allclose(spectrum.values, Y, rtol=1e-6)
    assert "The spectrum itself is whole" in str(spectrum.warnings[0])
    with pytest.raises(SeedStationError, match="damaged"):
        read(bytes(content[:-20]))
