import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from tests.support import instrument_files as files
from tests.support.instrument_files import X, Y, pairs, read

PEAKS = np.cumsum(np.random.default_rng(0).uniform(8, 100, 60)) + 450
VISIBLE = np.linspace(400, 990, 60)
FOREIGN = {
    "UV-Vis": [
        files.sp().replace(b"cm-1", b"nm\0\0"),
        files.peds("UV"),
        "Created,\nnm,A\n" + pairs(x=VISIBLE),
        files.spc(x_type=3),
        files.jcamp(XUNITS="NANOMETERS"),
        pairs(x=np.linspace(800, 210, 60)),
        "Wavelength (nm) Abs\n" + pairs(" ", x=VISIBLE),
    ],
    "fluorescence": [files.peds("FL"), files.peds("FL", binary=True).replace(b"PEDS", b"FLDM")],
    "Raman": [
        files.spectrum_csv(units="Raman Shift / cm-1,INT"),
        files.jasco(kind="RAMAN SPECTRUM"),
        files.spc(x_type=13),
        files.jcamp(**{"DATA TYPE": "RAMAN SPECTRUM"}),
    ],
    "NMR": [files.jcamp(**{"DATA TYPE": "NMR SPECTRUM", "XUNITS": "HZ"}), "ppm,intensity\n" + pairs()],
    "interferogram": [files.spc(y_type=1), pairs("\t", x=np.arange(60))],
    "background": [files.opus(with_result=False), files.spa(y_code=15), "cm-1,Single Beam\n" + pairs()],
    "image map": [files.sp().replace(b"2D constant", b"4D constant")],
    "peak list": [pairs(x=X[:5], y=Y[:5]), pairs(x=X[:20], y=Y[:20]), "cm-1,%T\n" + pairs(x=PEAKS)],
    "PDF": [b"%PDF-1.7\n"],
    "picture": [b"\x89PNG\r\n\x1a\n\0\0\0\r"],
    "MATLAB": [b"MATLAB 5.0 MAT-file\0\0"],
    "password": [b"\xd0\xcf\x11\xe0\0\0"],
    "empty": [b"", b"\r\n"],
    "no table": ["Dear colleague,\nthe scans follow.\n"],
    "no format": [bytes(range(256))],
}


@pytest.mark.parametrize(
    ("kind", "index"), [(kind, index) for kind, contents in FOREIGN.items() for index in range(len(contents))]
)
def test_a_refusal_names_the_file_what_it_is_and_what_to_do(kind, index):
    with pytest.raises(SeedStationError, match=f"^other.dat: .*{kind}") as refused:
        read(FOREIGN[kind][index], "other.dat")
    assert refused.value.remedy


def test_near_infrared_measured_in_even_steps_of_wavelength_is_welcome():
    axis = 1e7 / np.linspace(1100, 2500, 60)
    np.testing.assert_allclose(read(pairs(x=axis))[0].wavenumbers, axis, atol=0.01)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("cm-1,A\n" + pairs(y=Y * 100), "labelled absorbance but reach"),
        ("cm-1,%T\n" + pairs(), "or they are fractions"),
        ("cm-1,%T\n" + pairs(y=np.where(X > 3900, 0, Y * 90)), "at or below zero at 2 of 60"),
        (pairs(x=X - 360), "as a Raman shift would"),
    ],
    ids=lambda value: value[:28],
)
def test_doubtful_values_are_read_with_a_warning(content, warning):
    assert warning in str(read(content)[0].warnings[0])
