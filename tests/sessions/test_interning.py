import msgspec
import numpy as np

from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Scan
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.storage.contents import PlaceTable
from seedstation.sessions.stored import Packer, StoredResult, StoredScan
from seedstation.spectra.peaks import Peak
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.sessions import noise_sample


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


def test_packed_records_read_as_they_were_saved():
    peaks = (Peak(1650.1, 0.4, 0.3, "amide I", 0.7), Peak(2927.0, 1 / 3, 0.2, ""))
    sample, result = (
        Packer().sample(noise_sample("种子", 1)),
        Packer().result(Result("a", Verdict.UNKNOWN, probabilities={"sound": 1 / 3, "霉": 2 / 3}, peaks=peaks)),
    )
    scans, summary = sample.packed().scans, result.packed().summary
    assert (len(scans), scans[-1], list(scans)) == (3, sample.scans[2], list(sample.scans))
    assert (len(summary.peaks), summary.peaks[:1], summary.as_record()) == (2, peaks[:1], result.summary.as_record())
    assert (list(summary.probabilities), summary.probabilities.get("other")) == (["sound", "霉"], None)
    other = Packer().sample(noise_sample("another", 2, scans=40))
    assert other.packed().scans == other.scans


def test_a_table_of_places_answers_as_a_dict_does():
    places = {f"{group}/{number:064x}": (number, 2**40) for number in range(2000) for group in ("files", "arrays")}
    table, name = PlaceTable(places), f"files/{7:064x}"
    assert {each: table.get(each) for each in places} == places
    assert name[:-1] not in table and f"files/{2000:064x}" not in table
    table.update({name: (1, 2)})
    assert table.get(name) == (1, 2)
