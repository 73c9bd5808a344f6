from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from seedstation.errors import Cancelled
from seedstation.methods.comparison import classical
from seedstation.methods.comparison.field import HELD_OUT_ACCURACY, Split
from seedstation.methods.comparison.options import CONTENDERS, ComparisonOptions
from seedstation.methods.comparison.spectral import spectral_field
from seedstation.methods.spectral import network_training
from seedstation.progress import SILENT, Progress
from seedstation.samples import Kind
from seedstation.spectra.preprocessing import Crop
from tests.support.methods import reference_samples

BY_MODEL = {contender.model: contender for contender in CONTENDERS[Kind.SPECTRA]}
ROWS = np.arange(60)
SPLIT = Split(ROWS[ROWS % 3 > 0], ROWS[::3], ROWS[::3], seed=0)


@pytest.fixture(scope="module")
def field():
    return spectral_field(reference_samples(), ComparisonOptions(steps=(Crop(1000, 1800),)), SILENT)


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    for name in ("FOREST_TREES", "BOOSTING_ROUNDS", "BP_EPOCHS"):
        monkeypatch.setattr(classical, name, 25)
    monkeypatch.setattr(network_training, "RECIPE", replace(network_training.RECIPE, epochs=2))


def accuracy(field, trained, rows):
    return np.mean(trained.scores(rows).argmax(axis=1) == field.references.labels[rows])


@pytest.mark.parametrize("model", ["auto", "pls-da", "svm", *classical.CLASSIFIERS])
def test_each_classical_model_learns(field, model):
    trained = field.train(BY_MODEL[model], SPLIT, SILENT)
    assert accuracy(field, trained, SPLIT.tested) >= 0.8
    assert trained.parameters > 0


@pytest.mark.parametrize("model", classical.CLASSIFIERS)
def test_a_class_missing_from_a_split_does_not_shift_the_others(field, model):
    rows = ROWS[field.references.labels > 0]
    assert accuracy(field, field.train(BY_MODEL[model], replace(SPLIT, training=rows), SILENT), rows) == 1


@pytest.mark.parametrize("model", classical.CLASSIFIERS)
def test_each_classical_model_hears_cancel(field, model):
    cancel = Event()
    cancel.set()
    with pytest.raises(Cancelled):
        field.train(BY_MODEL[model], SPLIT, Progress(cancel=cancel))


@pytest.mark.parametrize("model", ["eca-densenet", "mobilenetv3"])
def test_a_network_gives_its_costs_and_a_curve_that_ends_at_its_accuracy(field, model, monkeypatch):
    monkeypatch.setattr(network_training, "SMALLEST_EPOCH", 1)
    trained = field.train(BY_MODEL[model], SPLIT, SILENT)
    assert trained.flops > trained.parameters > 0
    assert trained.curve[-1].values[HELD_OUT_ACCURACY] == pytest.approx(accuracy(field, trained, SPLIT.watched))
