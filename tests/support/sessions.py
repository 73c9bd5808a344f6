"""Sessions without training: a method that is only a card, and samples whose results are given."""

from functools import cache

import numpy as np

from seedstation.common.files import SourceFile
from seedstation.common.wording import NOTHING, verbatim
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.method import Method, pack, unpack
from seedstation.methods.results import Result, Verdict
from seedstation.spectra.peaks import Peak
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.cards import CLASSES, made_up_card

HEALTHY, MOULDY = CLASSES[:2]
AXIS = np.linspace(400, 4000, 901)


class CardOnly(Method):
    """Calls everything by its first class."""

    axis = AXIS

    def _classify(self, samples, progress):
        return [given_result(sample.name, self.card.classes[0]) for sample in samples]

    def reproduces_stored_cases(self):
        return True


@cache
def card_only_method(per_class=90, simulated=False):
    return CardOnly(pack(made_up_card(per_class=per_class, simulated=simulated), {}, {}))


def noise_sample(name, seed, scans=3, axis=AXIS):
    """The same seed gives the same bytes."""
    made = []
    for number, values in enumerate(np.random.default_rng(seed).random((scans, len(axis))), 1):
        spectrum = Spectrum(f"{name}_{number}", axis, values, Unit.ABSORBANCE, {"analyst": "分析员"})
        made.append(
            Scan(spectrum.name, SourceFile.holding(f"{spectrum.name}.sp", b"sp" + values.tobytes()), 0, spectrum)
        )
    return Sample(name, tuple(made))


def given_result(name, answer):
    """`answer` is a class, or a verdict other than classified."""
    if answer == "rejected":
        return Result(name, Verdict.REJECTED, verbatim("Saturated."))
    verdict = Verdict(answer) if answer in ("ambiguous", "unknown") else Verdict.CLASSIFIED
    candidates = {"ambiguous": (HEALTHY, MOULDY), "unknown": ()}.get(answer, (answer,))
    best = candidates[0] if candidates else HEALTHY
    confidence = 0.99 if verdict is Verdict.CLASSIFIED else 0.5
    peaks = (Peak(1745.25, 0.8, 0.5, "ester C=O"),)
    return Result(
        name,
        verdict,
        NOTHING,
        candidates,
        best,
        confidence,
        {best: confidence},
        peaks=peaks,
        spectrum=np.sin(AXIS / 300) ** 2,
    )


def add_answers(session, answers, lot_id="L1", method=None):
    """Adds a sample for each answer, named s1, s2 ... through the lot."""
    lot = session.state.find_lot(lot_id)
    start = len(lot.records) + 1 if lot else 1
    samples = [noise_sample(f"s{number}", number) for number in range(start, start + len(answers))]
    results = [given_result(sample.name, answer) for sample, answer in zip(samples, answers, strict=True)]
    if method is None and lot and lot.method:  # a method packed in another process has another hash
        method = CardOnly(unpack(lot.method.contents.read_file(lot.method.sha256)))
    session.add_results(lot_id, method or card_only_method(), samples, results)
    return session.state.lot(lot_id)


def everything_in(state):
    """All that the session holds, read from disk, in a form that can be compared."""
    return [
        (
            lot.id,
            record.name,
            record.summary.as_record(),
            None if record.result.spectrum is None else record.result.spectrum.tobytes(),
            [(scan.source.read(), scan.spectrum.values.tobytes()) for scan in record.sample.scans],
        )
        for lot in state.lots.values()
        for record in lot.records.values()
    ]
