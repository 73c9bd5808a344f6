import msgspec
import numpy as np

from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Scan
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.stored import Packer, StoredResult, StoredScan
from seedstation.spectra.peaks import Peak
from seedstation.spectra.spectrum import Spectrum, Unit


def test_what_records_repeat_is_held_once_and_reads_as_it_was_saved():
    spectrum = Spectrum("a", np.arange(400.0, 500), np.ones(100), Unit.ABSORBANCE, {"Instrument": "Spectrum 400"})
    result = Result("a", Verdict.UNKNOWN, peaks=(Peak(1650.0, 0.4, 0.3, "amide I"),))
    packer = Packer()
    text = msgspec.json.encode(
        (packer.scan(Scan("a", SourceFile.holding("a", b""), 0, spectrum)), packer.result(result))
    )

    first, second = (msgspec.json.decode(text, type=tuple[StoredScan, StoredResult]) for _ in range(2))

    assert first[0].wavenumbers is second[0].wavenumbers
    assert first[0].details["Instrument"] is second[0].details["Instrument"]
    assert first[1].summary.peaks[0].assignment is second[1].summary.peaks[0].assignment
    assert msgspec.json.encode(second) == text
