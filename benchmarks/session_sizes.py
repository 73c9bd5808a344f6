"""Time opening a large session, and saving one more sample into it. Needs 5 GB of disk.

Run from the project's root: python -m benchmarks.session_sizes
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from seedstation.photos.photo import Photo
from seedstation.samples import Sample
from seedstation.sessions.session import Session
from seedstation.sources import SourceFile
from tests.support.sessions import HEALTHY, card_only_method, given_result, noise_sample

SAMPLES = 1000
AXIS = np.linspace(4000, 400, 3601)
PHOTO_BYTES = 4_000_000


def seed(number: int) -> Sample:
    return noise_sample(f"seed {number}", number, axis=AXIS)


def photo(number: int) -> Sample:
    content = np.random.default_rng(number).bytes(PHOTO_BYTES // 200)
    return Sample(f"photo {number}", photo=Photo(SourceFile.holding("a.jpg", content * 200), str(number), content))


def save(session: Session, sample: Sample) -> None:
    result = given_result(sample.name, HEALTHY)
    spectrum, evidence = np.random.default_rng().random((2, len(AXIS)))
    result = replace(result, spectrum=spectrum, evidence=evidence, peaks=result.peaks * 12)
    session.add_results("lot", card_only_method(), [sample], [result])


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"  {what}: {time.perf_counter() - wall:.3f} s ({time.process_time() - cpu:.3f} s of CPU)", flush=True)


def measure(title: str, make: Callable[[int], Sample]) -> None:
    print(title)
    with tempfile.TemporaryDirectory() as folder:
        path, last = Path(folder, "large.h5"), make(SAMPLES)
        with timed("fill, one save a sample"), Session(path, create=True) as session:
            for number in range(SAMPLES):
                save(session, make(number))
        with timed(f"open {path.stat().st_size / 1e6:,.0f} MB"):
            session = Session(path)
        with session, timed("save one more"):
            save(session, last)
        with timed("read every sample"):
            session.state.lot("lot").samples()


if __name__ == "__main__":
    measure("3,000 scans", seed)
    measure("1,000 photos", photo)
