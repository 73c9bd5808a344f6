import re
from dataclasses import replace
from functools import cache
from threading import Event

import numpy as np
import pytest

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import Progress
from seedstation.methods.library import method_from_bytes
from seedstation.methods.options import TrainingOptions
from seedstation.methods.results import Verdict
from seedstation.methods.spectral import learners, reference_spectra, spectral_training
from seedstation.methods.spectral.reference_spectra import measure_references
from seedstation.methods.training import train
from seedstation.spectra.air import band
from seedstation.spectra.preprocessing import Baseline, Crop, Emsc
from seedstation.spectra.spectrum import Unit
from tests.support.methods import AXIS, CLASSES, lot_samples, reference_samples, sample_of, seed_sample, seed_scans

MODELS = ("auto", "pls-da", "svm")


@cache
def trained(model):
    return train(reference_samples(), TrainingOptions(model=model))


@pytest.mark.parametrize("model", MODELS)
def test_new_seeds_get_their_class_and_foreign_material_none(model):
    *seeds, plastic = method_from_bytes(trained(model).file.content).classify(lot_samples([*CLASSES * 3, "plastic"]))
    assert [result.candidates[0] for result in seeds] == list(CLASSES * 3)
    assert sum(result.verdict is Verdict.CLASSIFIED for result in seeds) >= 7
    assert (plastic.verdict, plastic.candidates, plastic.evidence) == (Verdict.UNKNOWN, (), None)
    assert any(abs(peak.wavenumber - 2918) < 2 for peak in plastic.peaks)


def test_references_that_are_held_in_single_precision_give_the_same_answers(monkeypatch):
    exact, lot = trained("pls-da"), lot_samples(CLASSES)
    monkeypatch.setattr(reference_spectra, "MOST_DOUBLES", 0)
    assert measure_references(reference_samples(), Progress()).data.spectra.dtype == np.float32
    rounded = train(reference_samples(), TrainingOptions(model="pls-da"))
    assert rounded.reproduces_stored_cases()
    for before, after in zip(exact.classify(lot), rounded.classify(lot), strict=True):
        assert after.probabilities == pytest.approx(before.probabilities, abs=1e-4)


def test_an_unusable_sample_is_rejected_with_its_reason_and_moves_no_other():
    good = seed_sample("good", CLASSES[1])
    cut = [replace(scan.spectrum, wavenumbers=AXIS[:600], values=scan.spectrum.values[:600]) for scan in good.scans]
    short = replace(good, name="short", scans=(replace(good.scans[0], spectrum=cut[0]),))
    mixed = replace(good, name="mixed", scans=(*short.scans, *good.scans[1:]))
    results = trained("auto").classify([short, seed_sample("thick", CLASSES[0], thickness=12), mixed, good])
    assert [result.verdict for result in results] == ["rejected", "rejected", "classified", "classified"]
    assert "the method needs 4000-400" in str(results[0].reason)
    assert results[2].accepted_scans == (1, 2)
    np.testing.assert_allclose(results[3].spectrum, np.mean([scan.spectrum.rising()[1] for scan in good.scans], axis=0))


@pytest.mark.parametrize("model", MODELS)
def test_the_planted_band_is_what_decides(model):
    def pellet(number, planted):
        scans = seed_scans(CLASSES[0], number, 1) * 10 ** (-0.04 * planted * band(AXIS, 820, 24))
        return sample_of(f"s{number}", scans, "planted" if planted else "plain")

    method = train([pellet(number, number % 2) for number in range(40)], TrainingOptions(model=model))
    for result in method.classify([pellet(number, True) for number in range(100, 104)]):
        assert result.best_class == "planted"
        assert abs(method.axis[result.evidence.argmax()] - 820) <= 16
        assert abs(result.peaks[0].wavenumber - 820) <= 2


def test_figures_stay_at_chance_when_only_the_groups_can_be_learned():
    labels = np.random.default_rng(0).permutation(np.resize(["a", "b"], 40)).tolist()
    samples = [
        sample_of(f"s{group}-{repeat}", [scan], label, f"pellet {group}")
        for group, label in enumerate(labels)
        for repeat, scan in enumerate(seed_scans(CLASSES[0], group, 2))
    ]
    validation = train(samples, TrainingOptions()).card.validation
    assert validation.metrics.sample_count == 80
    assert validation.metrics.accuracy < 0.7
    assert sum(answer.verdict is Verdict.CLASSIFIED for answer in validation.answers) < 20


def test_everyday_changes_in_measuring_change_no_class():
    disturbances = trained("auto").card.validation.disturbances
    assert len(disturbances) == 6
    assert all(each.changed == 0 and each.undecided < 0.15 for each in disturbances)


def test_chosen_steps_are_stored_and_applied():
    steps = (Crop(650, 1800), Baseline("rubberband"), Emsc(1))
    method = method_from_bytes(train(reference_samples(), TrainingOptions(model="pls-da", steps=steps)).file.content)
    assert method.card.preprocessing == tuple(step.describe() for step in steps)
    (result,) = method.classify(lot_samples(CLASSES[1:2]))
    assert result.candidates == CLASSES[1:2]
    assert not result.evidence[method.axis > 1900].any()


def test_the_fewest_references_possible_give_a_method_that_promises_nothing():
    for model in MODELS:
        card = train(reference_samples(2)[:4], TrainingOptions(model=model)).card
        assert "No error rate is guaranteed" in card.rule.guarantee


def test_thorough_auto_trains_one_network_a_fold_whose_teacher_saw_only_that_fold(monkeypatch):
    sizes = []

    def stand_in(data, options, progress, teacher):  # for minutes of training
        sizes.append(len(data.labels))
        own = learners.learn_ensemble(data, options, progress).model
        assert teacher.scores(data.spectra) == pytest.approx(own.scores(data.spectra))
        return learners.learn_pls_da(data, options, progress)

    monkeypatch.setattr(learners, "_learn_network", stand_in)
    method = method_from_bytes(train(references := reference_samples(6), TrainingOptions(thorough=True)).file.content)
    assert sorted(sizes) == [2 * len(references) // 3] * 3 + [len(references)]
    assert re.fullmatch("50 % Blend of .*; 50 % PLS-DA .*", method.card.description)
    assert [result.best_class for result in method.classify(lot_samples(CLASSES))] == list(CLASSES)


def test_many_references_are_validated_in_fewer_folds(monkeypatch):
    references = reference_samples(6)
    for limit, folds in ((len(references), 5), (len(references) - 1, 3)):
        monkeypatch.setattr(spectral_training, "MANY_REFERENCES", limit)
        validation = train(references, TrainingOptions(model="pls-da")).card.validation
        assert validation.design.startswith(f"{folds}-fold")
        assert len(validation.answers) == len(references)


@pytest.mark.parametrize(("cores", "latest"), [(1, 0.3), (2, 1)])  # side by side, how far one report leaps is chance
def test_training_stops_when_cancelled(cores, latest, monkeypatch):
    monkeypatch.setattr("seedstation.common.progress.usable_cores", lambda: cores)
    cancel, seen = Event(), []

    def listen(update):
        seen.append(update.fraction)
        if update.fraction > 0.2:
            cancel.set()

    with pytest.raises(Cancelled):
        train(reference_samples(), TrainingOptions(), Progress(listen, cancel))
    assert seen == sorted(seen)
    assert seen[-2] <= 0.2 < seen[-1] < latest


@pytest.mark.parametrize("wrong", [{"model": "seca-l-densenet"}, {"preset": "paper"}, {"without": frozenset(["eca"])}])
def test_options_that_do_not_apply_are_refused(wrong):
    with pytest.raises(SeedStationError):
        train(reference_samples(), TrainingOptions(**wrong))


def test_classes_of_two_are_not_measured_by_their_distance_from_each_other():
    references = [
        replace(seed_sample(f"r{n}", kind, n), label=kind) for n, kind in enumerate([CLASSES[0], "plastic"] * 2)
    ]
    mixture = sample_of("mixture", seed_scans(CLASSES[0], 9) ** 0.4 * seed_scans("plastic", 9) ** 0.6)
    assert train(references, TrainingOptions()).classify([mixture])[0].verdict is Verdict.UNKNOWN


def test_flat_lines_make_no_method():
    lines = [sample_of(f"r{n}", np.full((1, len(AXIS)), 30.0 + n), CLASSES[n % 2]) for n in range(8)]
    with pytest.raises(SeedStationError, match="bands are too weak"):
        train(lines, TrainingOptions())


def test_references_in_percent_taken_as_absorbance_are_flagged():
    def mistaken(scan):
        return replace(scan, spectrum=replace(scan.spectrum, unit=Unit.ABSORBANCE))

    references = [replace(each, scans=tuple(map(mistaken, each.scans))) for each in reference_samples(3)]
    findings = measure_references(references, Progress()).all_findings(0.05)
    assert [finding.check for finding in findings].count("unit") == 1
