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
WITHOUT_COUNT = ("perkinelmer_csv", "shimadzu_text", "text_table")


def short_name(module):
    return module.__name__.rpartition(".")[2]


@pytest.fixture(params=FORMATS, ids=short_name)
def module(request):
    return request.param


@pytest.fixture
def files(module):
    return EXAMPLES[short_name(module)]


@pytest.mark.parametrize("name", ["scan.sp", "scan.CSV", "scan"])
def test_the_content_alone_gives_the_format_and_the_stored_values(module, files, name):
    for content, unit in files:
        spectrum = read(content, name)[0]
        assert (spectrum.details["format"], spectrum.unit, spectrum.warnings) == (module.NAME, unit, ())
        np.testing.assert_allclose(spectrum.wavenumbers, X)
        np.testing.assert_allclose(spectrum.values, Y, rtol=1e-6)


def test_a_compressed_file_reads_the_same(files):
    for content, _ in files:
        packed, plain = read(gzip.compress(content), "scan.dat.gz")[0], read(content)[0]
        assert (packed.name, packed.values.tolist()) == (plain.name, plain.values.tolist())


def test_a_file_cut_anywhere_never_gives_a_wrong_point(module, files):
    for content, _ in files:
        for length in range(0, len(content), len(content) // 150 + 1):
            try:
                spectrum = read(content[:length])[0]
            except SeedStationError:
                continue
            points = len(spectrum.values) if short_name(module) in WITHOUT_COUNT else len(Y)
            np.testing.assert_allclose(spectrum.values, Y[:points], rtol=1e-6, err_msg=f"cut at {length}")


def test_random_damage_gives_a_sound_spectrum_or_a_clear_error(files):
    chance = random.Random(0)
    for content, _ in files:
        for _ in range(120):
            require_sound_or_refused(damaged(content, chance))
