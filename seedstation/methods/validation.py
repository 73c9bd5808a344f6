"""From the answers for held-out references to a method's decision rule, figures and card."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from statistics import mode

import numpy as np

from seedstation import SOFTWARE
from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import Finding
from seedstation.methods.card import CurveStep, HeldOutAnswer, MethodCard, Trial, Validation, instruments_of
from seedstation.methods.decision import Caveat, DecisionRule, fit_rule
from seedstation.methods.lot_statistics import intraclass_correlation
from seedstation.methods.metrics import calibration_error, measure
from seedstation.methods.options import TrainingOptions
from seedstation.methods.references import References
from seedstation.methods.splits import grouped_folds

RULE_FOLDS = 10
TRAY_WORTH = 10  # independent seeds at most, since a few trays say little of how trays differ


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each row comes from a model that was neither trained nor chosen with that sample's group."""

    design: str  # how samples were held out, in a sentence
    rows: Integers  # positions in the references
    scores: Floats
    distances: Floats


def make_card(
    references: References,
    held_out: HeldOut,
    options: TrainingOptions,
    *,
    description: str,
    preprocessing: tuple[str, ...],
    trials: tuple[Trial, ...] = (),
    findings: tuple[Finding, ...] = (),
    learning_curve: tuple[CurveStep, ...] = (),
) -> MethodCard:
    samples = references.samples
    rule = _rule_from(references, held_out, options, np.ones(len(held_out.rows), dtype=bool))
    return MethodCard(
        name=options.name,
        kind=samples[0].kind,
        model=options.model,
        description=description,
        subject=options.subject,
        preprocessing=preprocessing,
        reference_counts=tuple(np.bincount(references.labels).tolist()),
        scans_per_sample=mode(len(sample.scans) for sample in samples) or 1,
        rule=rule if references.groups_stated else replace(rule, caveat=Caveat.ORIGINS_UNSTATED),
        validation=replace(
            _validate(references, held_out, options, rule),
            trials=trials,
            findings=findings,
            learning_curve=learning_curve,
        ),
        seed=options.seed,
        created=datetime.now(UTC).replace(microsecond=0),
        software=SOFTWARE,
        simulated=any(sample.simulated for sample in samples),
        instruments=instruments_of(samples),
    )


def _rule_from(references: References, held_out: HeldOut, options: TrainingOptions, used: np.ndarray) -> DecisionRule:
    rows = held_out.rows[used]
    return fit_rule(
        references.classes,
        held_out.scores[used],
        held_out.distances[used],
        references.labels[rows],
        references.groups[rows],
        options.error_rate,
        worth=partial(_worth_of_trays, references.labels[rows], references.groups[rows])
        if references.samples[0].tray
        else None,
    )


def _worth_of_trays(labels: Integers, groups: Integers, values: Floats) -> int:
    """A tray's seeds are separate seeds, so it counts for its effective sample size (Kish) and not for one."""
    correlation, sizes = intraclass_correlation(values, labels, groups), np.unique(groups, return_counts=True)[1]
    return int(np.clip(sizes / (1 + (sizes - 1) * correlation), 1, TRAY_WORTH).sum())


def _validate(references: References, held_out: HeldOut, options: TrainingOptions, rule: DecisionRule) -> Validation:
    """Each confidence and verdict comes from a rule that was fitted without that sample's group."""
    labels, groups = references.labels[held_out.rows], references.groups[held_out.rows]
    folds = grouped_folds(labels, groups, options.seed, RULE_FOLDS)
    rules = [_rule_from(references, held_out, options, folds != fold) for fold in range(folds.max() + 1)]
    limits = dict(zip(rule.classes, rule.class_limits, strict=True))
    names, answers = references.group_names(), []
    for row, fold, scores, distance in zip(held_out.rows, folds, held_out.scores, held_out.distances, strict=True):
        sample = references.samples[row]
        result = rules[fold].decide(sample.name, scores, distance)
        assert sample.label and result.best_class and result.confidence
        answers.append(
            HeldOutAnswer(
                *(sample.name, names[row], sample.label, result.best_class, result.confidence, result.verdict),
                # Sessions copy the card, so it keeps no more digits than a lot's result can use.
                probabilities={name: round(value, 4) for name, value in result.probabilities.items()},
                distance=round(float(distance) / limits[result.best_class], 4),
            )
        )
    best = held_out.scores.argmax(axis=1)
    return Validation(
        design=held_out.design,
        metrics=measure(labels, best, groups, len(references.classes)),
        calibration_error=calibration_error(np.array([answer.confidence for answer in answers]), best == labels),
        answers=tuple(answers),
    )
