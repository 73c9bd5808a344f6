"""Damaging files at random. For a long run: `python -m tests.support.fuzzing ROUNDS [MORE FILES...]`."""

import random
import sys
from pathlib import Path

import numpy as np

from seedstation.common.errors import SeedStationError
from tests.support.instrument_files import examples, read

AWKWARD = [b"\xff\xff\xff\x7f", b"\xff" * 8, b"\0" * 4, b"nan", b"inf", b"1e999", b"9" * 12, b"##", b"#DATA\n"]
AWKWARD += [each.encode() for each in ',;\t\n\r" .-²٣']


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 8])):
        # Headers are short and hold most of the logic, so half of the damage goes there.
        at = chance.randint(0, chance.choice([len(content), min(len(content), 600)]))
        piece = chance.choice([chance.choice(AWKWARD), chance.randbytes(1), content[max(at - 40, 0) : at]])
        replaced = chance.choice([0, len(piece), len(piece), chance.randint(1, 80), len(content)])
        content[at : at + replaced] = piece
    return bytes(content)


def require_sound_or_refused(content):
    try:
        spectra = read(content, "damaged.dat")
    except SeedStationError as error:
        assert error.cause.startswith("damaged.dat: ")
        assert error.remedy
        return
    assert spectra
    for each in spectra:
        steps = np.diff(each.wavenumbers)
        assert each.values.shape == each.wavenumbers.shape
        assert np.isfinite(each.values).all()
        assert (steps > 0).all() or (steps < 0).all()


if __name__ == "__main__":
    originals = [content for files in examples().values() for content, _ in files]
    originals += [Path(path).read_bytes() for path in sys.argv[2:]]
    faults = 0
    for seed in range(int(sys.argv[1])):
        try:
            require_sound_or_refused(damaged(originals[seed % len(originals)], random.Random(seed)))
        except Exception as fault:
            faults += 1
            print(f"seed {seed}: {fault!r}", flush=True)
    print(f"{faults} faults")
    sys.exit(faults > 0)
