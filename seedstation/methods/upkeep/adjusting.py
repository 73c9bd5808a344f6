"""The trade between undecided and wrong: moving a method's confidence cut without training it again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.methods.card import MethodCard, Tally
from seedstation.methods.decision import DecisionRule, fit_thresholds
from seedstation.methods.library import record_test, recorded_tests
from seedstation.methods.lot_statistics import Performance
from seedstation.methods.method import MethodFile, repack
from seedstation.methods.metrics import calibration_error, measure
from seedstation.methods.results import Verdict
from seedstation.methods.splits import grouped_folds
from seedstation.methods.upkeep.kept_references import share_references
from seedstation.methods.validation import RULE_FOLDS

CUTS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
LEAST_PROBABILITY = 5e-5  # a card rounds anything less to nothing


def adjustable(card: MethodCard) -> bool:
    """Format 1 did not keep the probabilities that it takes."""
    return all(answer.probabilities for answer in card.validation.answers)


def trade(card: MethodCard) -> dict[float, Tally]:
    """The held-out verdicts at each of some cuts, the card's own among them."""
    cuts = sorted({*CUTS, card.rule.least_confidence}) if adjustable(card) else ()
    return {cut: at_confidence(card, cut).validation.tally for cut in cuts}


def at_confidence(card: MethodCard, cut: float) -> MethodCard:
    """The error rate still holds, since the classes' thresholds are fitted again for the new cut."""
    if cut == card.rule.least_confidence:
        return card
    if not CUTS[0] <= cut <= CUTS[-1]:
        raise SeedStationError("revision.confidence", least=CUTS[0], most=CUTS[-1])
    if not adjustable(card):
        raise SeedStationError("revision.not_adjustable")
    held = Performance(card)

    def rule_from(used: np.ndarray) -> DecisionRule:
        known = held.probabilities[used], held.labels[used], held.groups[used]
        return replace(card.rule, least_confidence=cut, thresholds=fit_thresholds(*known, card.rule.error_rate, cut)[1])

    # As in training, no sample's verdict comes from thresholds that were fitted to its own group.
    folds = grouped_folds(held.labels, held.groups, card.seed, RULE_FOLDS)
    rules = [rule_from(folds != fold) for fold in range(folds.max() + 1)]
    answers = tuple(
        replace(answer, verdict=_verdict(rules[fold], row, answer.verdict))
        for answer, fold, row in zip(card.validation.answers, folds, held.probabilities, strict=True)
    )
    validation = replace(card.validation, answers=answers)
    return replace(card, rule=rule_from(folds >= 0), validation=validation, chosen_confidence=cut)


def adjusted(method: MethodFile, cut: float, *, next_version: bool = True) -> MethodFile:
    """A method that nobody has saved yet needs no `next_version`."""
    card = at_confidence(method.card, cut)
    if card is method.card:
        return method
    made = repack(method, replace(card.succeeding(method.card, method.sha256), revision=None) if next_version else card)
    share_references(method.sha256, made.sha256)
    for test in recorded_tests(method.sha256):  # the model is the same, so moving the cut must not shed a failed test
        record_test(test, made.sha256)
    return made


def held_out_logits(held: Performance) -> Floats:
    """(answers, classes), each row with a mean of 0."""
    logits = np.log(np.maximum(held.probabilities, LEAST_PROBABILITY))
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))


def with_scores(card: MethodCard, rule: DecisionRule, scores: Floats) -> MethodCard:
    """The card as if its held-out references had got these scores, (answers, classes), under that rule."""
    held, probabilities = Performance(card), rule.probabilities(scores)
    best, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
    answers = tuple(
        replace(
            answer,
            best_class=card.classes[row.argmax()],
            confidence=float(row.max()),
            verdict=_verdict(rule, row, answer.verdict),
            probabilities=answer.probabilities and dict(zip(card.classes, row.round(4).tolist(), strict=True)),
        )
        for answer, row in zip(card.validation.answers, probabilities, strict=True)
    )
    validation = replace(
        card.validation,
        answers=answers,
        metrics=measure(held.labels, best, held.groups, len(card.classes)),
        calibration_error=calibration_error(confidences, best == held.labels),
    )
    return replace(card, rule=rule, validation=validation)


def _verdict(rule: DecisionRule, probabilities: Floats | Sequence[float], before: Verdict) -> Verdict:
    if before is Verdict.UNKNOWN:
        return before
    return rule.decide("", np.log(np.maximum(probabilities, 1e-12)) * rule.temperature, 0.0).verdict
