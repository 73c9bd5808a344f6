"""What every format must do. A new format needs only its entry in `examples`."""

import gzip
import random

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.reading import FORMATS
from tests.support.fuzzing import damaged, require_sound_or_refused
from tests.support.instrument_files import X, Y, examples, read

EXAMPLES = examples()
# Plain columns do not say how long they should be.
WITHOUT_COUNT = ("PerkinElmer Spectrum CSV", "Shimadzu text", "Text table")


@pytest.fixture(params=FORMATS, ids=lambda each: each.name)
def file_format(request):
    return request.param


@pytest.fixture
def files(file_format):
    return EXAMPLES[file_format.name]


@pytest.mark.parametrize("name", ["scan.sp", "scan.CSV", "scan"])
def test_the_content_alone_gives_the_format_and_the_stored_values(file_format, files, name):
    for content, unit in files:
        spectrum = read(content, name)[0]
        assert (spectrum.details["format"], spectrum.unit, spectrum.warnings) == (file_format.name, unit, ())
        np.testing.assert_allclose(spectrum.wavenumbers, X)
        np.testing.assert_allclose(spectrum.values, Y, rtol=1e-6)


def test_a_compressed_file_reads_the_same(files):
    for content, _ in files:
        packed, plain = read(gzip.compress(content), "scan.dat.gz")[0], read(content)[0]
        assert (packed.name, packed.values.tolist()) == (plain.name, plain.values.tolist())


def test_a_file_cut_anywhere_never_gives_a_wrong_point(file_format, files):
    for content, _ in files:
        for length in range(0, len(content), len(content) // 150 + 1):
            try:
                spectrum = read(content[:length])[0]
            except SeedStationError:
                continue
            points = len(spectrum.values) if file_format.name in WITHOUT_COUNT else len(Y)
            np.testing.assert_allclose(spectrum.values, Y[:points], rtol=1e-6, err_msg=f"cut at {length}")


def test_random_damage_gives_a_sound_spectrum_or_a_clear_error(files):
    chance = random.Random(0)
    for content, _ in files:
        for _ in range(120):
            require_sound_or_refused(damaged(content, chance))
