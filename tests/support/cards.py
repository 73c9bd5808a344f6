"""A method card without training: made-up scores taken through the real rule and metrics."""

from datetime import UTC, datetime

import numpy as np

from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import verbatim
from seedstation.instruments.samples import Kind
from seedstation.methods.card import Disturbance, HeldOutAnswer, MethodCard, Trial, Validation
from seedstation.methods.decision import fit_rule
from seedstation.methods.metrics import calibration_error, measure

CLASSES = ("dry healthy", "dry mouldy", "soaked healthy", "soaked mouldy")


def made_up_card(
    classes=CLASSES, per_class=90, kind=Kind.SPECTRA, simulated=False, subject="Tea seed in KBr pellets", apart=4
):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(classes)), per_class)
    groups = np.arange(len(labels))
    scores = apart * np.eye(len(classes))[labels] + rng.normal(size=(len(labels), len(classes)))
    rule = fit_rule(tuple(classes), scores, np.ones(len(labels)), labels, groups, 0.05)
    results = [rule.decide(f"reference {row}", scores[row], 1.0) for row in groups]
    best = scores.argmax(axis=1)
    validation = Validation(
        design="Five folds, each holding out whole groups.",
        metrics=measure(labels, best, groups, len(classes)),
        calibration_error=calibration_error(np.array([result.confidence for result in results]), best == labels),
        answers=tuple(
            HeldOutAnswer(
                result.sample,
                "",
                classes[label],
                result.best_class,
                result.confidence,
                result.verdict,
                result.probabilities,
            )
            for result, label in zip(results, labels, strict=True)
        ),
        trials=(Trial("PLS-DA on first derivatives", 0.031, 0.7), Trial("SVM on SNV", 0.124, 0.0)),
        disturbances=(Disturbance("Shift of 1 cm⁻¹", 0.003, 0.042),),
        findings=(Finding("outlier", Severity.WARNING, verbatim("It is far from its class."), subject="reference 7"),),
    )
    return MethodCard(
        name="Tea seed condition",
        kind=kind,
        model="auto",
        description="A weighted mean of PLS-DA and a support vector machine",
        subject=subject,
        preprocessing=("Crop to 3800-600 cm⁻¹", "SNV"),
        reference_counts=(per_class,) * len(classes),
        scans_per_sample=3,
        rule=rule,
        validation=validation,
        seed=0,
        created=datetime(2026, 3, 1, 12, tzinfo=UTC),
        software="SeedStation 0.1.0",
        simulated=simulated,
    )
