"""How a method's answers stand up to everyday changes in measuring."""

from collections.abc import Iterator, Sequence

import numpy as np

from seedstation.arrays import Floats, thinned
from seedstation.methods.card import Disturbance
from seedstation.methods.decision import DecisionRule
from seedstation.methods.spectral.pipeline import Pipeline
from seedstation.spectra.air import carbon_dioxide, water_lines
from seedstation.spectra.filters import point_spacing
from seedstation.spectra.resampling import interpolate

AS_MEASURED = "as measured"
MOST_SAMPLES_A_RUN = 100

Answers = dict[str, tuple[Floats, Floats]]  # scores and distances under each condition


def disturbed(axis: Floats, spectra: Floats, seed: int) -> Iterator[tuple[str, Floats]]:
    """Each change goes one way for half of the spectra and the other way for the rest."""
    random = np.random.default_rng(seed)
    signs = np.resize([1.0, -1.0], (len(spectra), 1))
    heights = signs * np.ptp(spectra, axis=1, keepdims=True)
    step = point_spacing(axis)
    up, down = (interpolate(axis + shift, axis, spectra) for shift in (1, -1))
    yield "Wavenumber scale off by 1 cm⁻¹", np.where(signs > 0, up, down)
    other = np.linspace(axis[0], axis[-1], round(np.ptp(axis) / (1.5 * step)))
    yield "Points 1.5 times as far apart", interpolate(axis, other, interpolate(other, axis, spectra))
    yield "Pellet 30 % thicker or thinner", spectra * (1 + 0.3 * signs)
    yield "Baseline sloping by 20 % of the bands' height", spectra + 0.2 * heights * (axis - axis[0]) / np.ptp(axis)
    yield "CO2 at 10 % of the bands' height", spectra + 0.1 * heights * carbon_dioxide(axis)
    lines = water_lines(axis, max(4.0, 2 * step))
    vapour = random.uniform(0.7, 1.3, (len(spectra), len(lines))) @ lines
    yield "Water vapour at 1 % of the bands' height", spectra + 0.01 * heights * vapour


def answer_disturbed(pipeline: Pipeline, spectra: Floats, seed: int) -> Answers:
    """`spectra` are references that the pipeline has not seen."""
    spectra = thinned(spectra, MOST_SAMPLES_A_RUN)
    conditions = [(AS_MEASURED, spectra), *disturbed(pipeline.axis, spectra, seed)]
    return {name: (pipeline.scores(each), pipeline.distances(each)) for name, each in conditions}


def disturbances(rule: DecisionRule, runs: Sequence[Answers]) -> tuple[Disturbance, ...]:
    """Of the samples that were classified as measured, the shares that change class or lose it."""

    def classes(condition: str) -> np.ndarray:
        results = [rule.decide("", *answer) for run in runs for answer in zip(*run[condition], strict=True)]
        return np.array([each.class_name or "" for each in results])

    before = classes(AS_MEASURED)
    sure = before != ""
    if not sure.any():
        return ()
    after = {name: classes(name)[sure] for name in runs[0] if name != AS_MEASURED}
    return tuple(
        Disturbance(name, float(np.mean((now != "") & (now != before[sure]))), float(np.mean(now == "")))
        for name, now in after.items()
    )
