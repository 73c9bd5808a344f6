"""Whether a lot is what its method was made for: its seeds, its instrument and its stated species."""

import csv
import math
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from seedstation import RESOURCES
from seedstation.common.arrays import Floats, Integers
from seedstation.common.wording import Message
from seedstation.methods.card import Instrument, MethodCard
from seedstation.methods.lot_statistics import Performance, effective_sizes, group_sizes, intraclass_correlation
from seedstation.methods.results import Result, Verdict

# In standard deviations of one reference. A smaller shift is no misfit, however many seeds show it.
SMALLEST_SHIFT = 0.6
STANDARD_ERRORS = 2.6
FARTHEST = 3.0  # so that a few foreign bodies do not make the whole lot strange
SPACING_TOLERANCE = 1.25  # times, either way


def strangeness(performance: Performance, results: Sequence[Result]) -> float:
    """How far the lot's mean score lies above the references', as a share of the limit: past 1 it does not fit.

    A seed's score is its distance from the references plus the model's doubt, each standardised among the held-out
    references that were given the same class. One look-alike seed seldom stands out, but the mean of forty does.
    """
    results = [result for result in results if result.verdict is not Verdict.REJECTED]
    if not results:
        return 0.0
    count, class_count = len(performance.labels), len(performance.classes)
    probabilities = np.vstack([performance.probabilities, performance.probabilities_of(results)])
    given, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1).clip(1e-6, 1 - 1e-6)
    unknown = np.append(performance.unknown, [result.verdict is Verdict.UNKNOWN for result in results])
    distances = np.append(performance.distances, [result.distance or np.nan for result in results])

    scores = _standardised(np.log1p(-confidence) - np.log(confidence), given, count, class_count)
    if np.isfinite(performance.distances).all():  # format 1 kept none
        scores += _standardised(np.log(np.maximum(distances, 1e-6)), given, count, class_count)
    scores = np.where(unknown, FARTHEST, _standardised(scores, given, count, class_count).clip(-FARTHEST, FARTHEST))
    known, groups = scores[:count], performance.groups

    # The lot is taken to be drawn by whole groups, and the references' own mean is uncertain too.
    correlation = intraclass_correlation(known, given[:count], groups)
    together = min(float(group_sizes(given[:count], groups).mean()), len(results))
    shares = np.bincount(given[count:], minlength=class_count) / len(results)
    sizes = np.maximum(effective_sizes(given[:count], groups, correlation, class_count), 1)
    variance = (1 + (together - 1) * correlation) / len(results) + (shares**2 / sizes).sum()
    limit = min(max(SMALLEST_SHIFT, STANDARD_ERRORS * math.sqrt(variance)), 0.9 * FARTHEST)
    return float((scores[count:].mean() - known.mean()) / limit)


def _standardised(values: Floats, given: Integers, count: int, class_count: int) -> Floats:
    """By the first `count`, which are the references: each class's mean, and the deviation within classes."""
    sizes = np.bincount(given[:count], minlength=class_count)
    sums = np.bincount(given[:count], values[:count], class_count)
    means = np.where(sizes > 0, sums / np.maximum(sizes, 1), values[:count].mean())
    residuals = np.nan_to_num(values - means[given])
    return np.asarray(residuals / max(float(residuals[:count].std()), 0.01))


def instrument_difference(used: Instrument, made_for: Sequence[Instrument]) -> Message | None:
    """None if it is one of the method's, as far as both are stated."""
    differences = [_difference(used, each) for each in made_for]
    return differences[0] if differences and all(differences) else None


def _difference(used: Instrument, made_for: Instrument) -> Message | None:
    if used.serial and made_for.serial:  # a model's name is spelled differently by each export format
        if _plain(used.serial) != _plain(made_for.serial):
            return Message("fit.serial", used=used.serial, made_for=made_for.serial)
    elif used.model and made_for.model:
        shorter, longer = sorted(map(_plain, (used.model, made_for.model)), key=len)
        if shorter not in longer:
            return Message("fit.instrument", used=used.model, made_for=made_for.model)
    if used.resolution and made_for.resolution and not math.isclose(used.resolution, made_for.resolution, rel_tol=0.1):
        return Message("fit.resolution", used=used.resolution, made_for=made_for.resolution)
    spacings = used.point_spacing, made_for.point_spacing
    if spacings[0] and spacings[1] and abs(math.log(spacings[0] / spacings[1])) > math.log(SPACING_TOLERANCE):
        return Message("fit.point_spacing", used=spacings[0], made_for=spacings[1])
    return None


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def species_difference(species: str, card: MethodCard) -> Message | None:
    """Only where both name a crop of resources/crops.csv, since "tea" and "Camellia sinensis" are no mismatch."""
    stated, made_for = _crops_in(species), _crops_in(" ".join([card.subject, card.name]))
    if stated and made_for and stated.isdisjoint(made_for | _crops_in(" ".join(card.classes))):
        return Message("fit.species", species=species, made_for=card.subject if _crops_in(card.subject) else card.name)
    return None


def _crops_in(text: str) -> set[str]:
    return {crop for crop, pattern in _crops().items() if pattern.search(text.casefold())}


@cache
def _crops() -> dict[str, re.Pattern[str]]:
    def pattern(name: str) -> str:
        return rf"(?<![a-z]){name}(e?s|seeds?)?(?![a-z])" if name.isascii() else name

    with (RESOURCES / "crops.csv").open(encoding="utf-8", newline="") as file:
        return {names[0]: re.compile("|".join(map(pattern, names))) for names in csv.reader(file)}
