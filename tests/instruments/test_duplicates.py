import io

import numpy as np
import pytest
from PIL import Image

from seedstation.common.files import SourceFile
from seedstation.instruments.fingerprints import FingerprintIndex, IndexOnDisk, PhotoReading, ScanReading, find
from seedstation.photos.decoding import photo_from
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.scans import AXIS, absorbance


def as_text(values, form):
    return np.array([float(form % value) for value in values])


SAVINGS = {
    "exact": lambda a: (AXIS, 100 * 10**-a, Unit.PERCENT_TRANSMITTANCE),
    "single precision": lambda a: (AXIS, (100 * 10**-a).astype(np.float32), Unit.PERCENT_TRANSMITTANCE),
    "%T, 2 decimals": lambda a: (AXIS, as_text(100 * 10**-a, "%.2f"), Unit.PERCENT_TRANSMITTANCE),
    "%T, 6 decimals": lambda a: (AXIS, as_text(100 * 10**-a, "%.6f"), Unit.PERCENT_TRANSMITTANCE),
    "T, 5 decimals": lambda a: (AXIS, as_text(10**-a, "%.5f"), Unit.TRANSMITTANCE),
    "A, 4 decimals": lambda a: (AXIS, as_text(a, "%.4f"), Unit.ABSORBANCE),
    "A, 5 digits": lambda a: (AXIS, as_text(a, "%.5g"), Unit.ABSORBANCE),
    "A, rising": lambda a: (AXIS[::-1], a[::-1], Unit.ABSORBANCE),
}


def fingerprint(saving, values, kept=slice(None)):
    axis, values, unit = SAVINGS[saving](values)
    return ScanReading(Spectrum("", axis[kept], values[kept], unit))


def recognised(first, second):
    found = find(second, FingerprintIndex.restore(FingerprintIndex([first.fingerprint]).arrays())) is not None
    on_disk = IndexOnDisk()
    on_disk.add(stored := first.fingerprint._replace(owner="种子 \udcff"))
    assert find(second, on_disk) == (stored if found else None)
    return found


@pytest.mark.parametrize("first", SAVINGS)
@pytest.mark.parametrize("second", SAVINGS)
def test_a_scan_is_itself_however_saved_and_a_quiet_replicate_is_not(first, second):
    for thickness in (1, 12):
        scan, replicate = (thickness * absorbance(1, number, noise=0.0) for number in (1, 2))
        replicate += np.random.default_rng(0).normal(0, 3e-5 * thickness, len(AXIS))
        assert recognised(fingerprint(first, scan), fingerprint(second, scan))
        assert not recognised(fingerprint(first, scan), fingerprint(second, replicate))


@pytest.mark.parametrize("saving", ["exact", "%T, 2 decimals"])
@pytest.mark.parametrize(
    "kept", [np.s_[1:], np.s_[:-1], np.s_[270:390], np.s_[:200], np.s_[::2], np.s_[1::2], np.s_[2::3], np.s_[::4]]
)
def test_a_scan_shortened_or_thinned_is_itself_and_its_replicate_is_not(saving, kept):
    whole = fingerprint("exact", absorbance(1, 1))
    part, replicate = (fingerprint(saving, absorbance(1, number), kept) for number in (1, 2))
    assert recognised(whole, part) and recognised(part, whole)
    assert not (recognised(whole, replicate) or recognised(replicate, whole))


def photo_reading(seed, quality, side=800):
    """One small seed, always at the same place on the same cloth."""
    cloth = Image.fromarray(np.random.default_rng(0).integers(120, 220, (30, 40, 3), np.uint8)).resize((800, 600))
    spots = np.random.default_rng(seed).integers(60, 120, (4, 4, 3), np.uint8)
    cloth.paste(Image.fromarray(spots).resize((80, 60)), (360, 270))
    cloth.resize((side, side * 3 // 4)).save(saved := io.BytesIO(), "JPEG", quality=quality)
    return PhotoReading(photo_from(SourceFile.holding("seed.jpg", saved.getvalue())))


def test_a_photo_saved_again_or_resized_is_itself_and_another_seed_in_its_place_is_not():
    original = photo_reading(1, 95)
    assert all(recognised(original, photo_reading(1, *saving)) for saving in [(60,), (85, 400), (85, 160)])
    assert not any(recognised(original, photo_reading(seed, 95)) for seed in range(2, 10))


def test_negative_values_and_flat_lines_are_compared_too():
    for values in (absorbance(1) - 40, np.zeros(len(AXIS))):
        assert recognised(fingerprint("A, rising", values), fingerprint("A, 4 decimals", values))


@pytest.mark.parametrize("saving", ["exact", "%T, 2 decimals"])
def test_a_scan_is_compared_with_few_others(monkeypatch, saving):
    compared = []
    monkeypatch.setattr(ScanReading, "matches", lambda *pair: compared.append(pair) or np.zeros(1, bool))
    index = FingerprintIndex()
    for seed in range(400):
        each = fingerprint(saving, absorbance(seed))
        find(each, index)
        index.add(each.fingerprint)
    assert len(compared) < 40
