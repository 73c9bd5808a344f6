"""Saving one more sample into a large session. The photos' session takes 4 GB of disk."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.bench import LOT, Bench
from benchmarks.figures import Figure
from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Sample
from seedstation.photos.decoding import Photo
from seedstation.sessions.session import Session
from tests.support.sessions import HEALTHY, card_only_method, given_result, noise_sample

SAMPLES, AT_ONCE = 1000, 20
AXIS = np.linspace(4000, 400, 3601)
PHOTO_BYTES = 4_000_000


def saving(bench: Bench) -> Iterator[Figure]:
    for title, make in (("3,000 scans", _seed), ("1,000 photos of 4 MB", _photo)):
        path, last = bench.scratch / f"{title}.seedsession", make(SAMPLES)
        with Session(path, create=True) as session:
            for start in range(0, SAMPLES, AT_ONCE):
                _save(session, [make(number) for number in range(start, start + AT_ONCE)])
        with Session(path) as session:
            started = time.perf_counter()
            _save(session, [last])
            yield Figure(f"Save one more sample into {title}", time.perf_counter() - started, "s", 1)


def _seed(number: int) -> Sample:
    return noise_sample(f"seed {number}", number, axis=AXIS)


def _photo(number: int) -> Sample:
    content = np.random.default_rng(number).bytes(PHOTO_BYTES // 200)
    return Sample(f"photo {number}", photo=Photo(SourceFile.holding("a.jpg", content * 200), str(number), content))


def _save(session: Session, samples: list[Sample]) -> None:
    spectrum, evidence = np.random.default_rng().random((2, len(AXIS)))
    given = [given_result(sample.name, HEALTHY) for sample in samples]
    results = [replace(each, spectrum=spectrum, evidence=evidence, peaks=each.peaks * 12) for each in given]
    session.add_results(LOT, card_only_method(), samples, results)
