import io
import zipfile

import numpy as np
import pytest

from seedstation.certificates.method_report import save_method_report
from seedstation.common.errors import SeedStationError
from seedstation.methods.card import Instrument
from seedstation.methods.library import add_to_library, library_methods, load_method, method_from_bytes
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train
from tests.support.methods import AXIS, CLASSES, lot_samples, reference_samples, sample_of, tiny_method


def with_member(name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(tiny_method().file.content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return buffer.getvalue()


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_shelved_method_gives_the_same_answers():
    path = add_to_library(tiny_method())
    (path.parent / "broken.method").write_bytes(b"PK")
    assert [each.path for each in library_methods()] == [path]
    samples = lot_samples(CLASSES)
    answers = [[result.as_record() for result in each.classify(samples)] for each in (tiny_method(), load_method(path))]
    assert answers[0] == answers[1]


def test_a_flipped_bit_or_a_cut_is_refused_unless_it_changes_nothing():
    content, random = tiny_method().file.content, np.random.default_rng(0)
    refused = 0
    for position in [*random.integers(len(content), size=25), *(len(content) - random.integers(1, 1500, size=25))]:
        flipped = bytearray(content)
        flipped[position] ^= 1 << int(random.integers(8))
        for damaged in (bytes(flipped), content[:position]):
            try:
                assert method_from_bytes(damaged).card == tiny_method().card
            except SeedStationError:
                refused += 1
    assert refused >= 75


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("format.json", lambda _: b'{"format_version": 99}', "newer SeedStation"),
        ("arrays/axis.npy", lambda _: saved(np.array([print], dtype=object)), "damaged"),
        ("arrays/model/kernels/0/linear.npy", lambda old: saved(-np.load(io.BytesIO(old))), "stored answers"),
    ],
)
def test_a_newer_pickled_or_drifting_method_is_refused(member, change, cause):
    with pytest.raises(SeedStationError, match=cause):
        method_from_bytes(with_member(member, change))


def test_neither_a_method_nor_its_report_replaces_a_certificate(tmp_path):
    certificate, signed = tmp_path / "certificate.pdf", b"%PDF-1.7" + 100 * b" " + b"/ByteRange [0 1 2 3]"
    certificate.write_bytes(signed)
    for save in (tiny_method().save, lambda path: save_method_report(tiny_method().card, path)):
        with pytest.raises(SeedStationError, match="not replaced"):
            save(certificate)
    assert certificate.read_bytes() == signed


def test_a_method_says_what_it_is():
    stated = {"instrument": "PerkinElmer Spectrum 400", "serial": "81234", "resolution": "4"}
    samples = [
        sample_of(each.name, [each.scans[0].spectrum.values], each.label, details=stated if at % 5 else None)
        for at, each in enumerate(reference_samples())
    ]
    card = method_from_bytes(train(samples, TrainingOptions(model="pls-da")).file.content).card
    spacing = abs(AXIS[1] - AXIS[0])

    assert (card.version, card.parent) == (1, None)
    assert card.instruments == (Instrument(*list(stated.values())[:2], 4, spacing), Instrument(point_spacing=spacing))
