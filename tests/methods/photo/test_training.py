from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import SILENT, Progress
from seedstation.methods.comparison.contenders import HELD_OUT_ACCURACY
from seedstation.methods.neural import loop
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo import descriptors, fine_tuning
from seedstation.methods.photo.descriptors import (
    BY_COLOUR,
    CLASSIFIER,
    DENSENET,
    EARLY_TEXTURE,
    Describer,
    descriptors_of,
    stacked,
)
from seedstation.methods.photo.fine_tuning import FineTuning, Plan
from seedstation.methods.photo.reference_photos import describe, measure_references
from seedstation.methods.splits import Split
from seedstation.methods.training import check_references, train
from seedstation.photos.framing import WHOLE, Frames
from tests.support.photos import photo_sample, photo_samples, seed_picture, tiny_weights

SPLIT = Split(np.array([0, 1, 4, 5]), np.array([2, 6]), np.array([3, 7]), seed=0)


def options(**choices):
    return TrainingOptions(model="seca-l-densenet", weights=tiny_weights(), **choices)


@pytest.fixture(autouse=True)
def short_recipes(monkeypatch):
    for name in ("FULL_RECIPE", "PAPER_RECIPE"):
        monkeypatch.setattr(fine_tuning, name, replace(getattr(fine_tuning, name), epochs=1))
    monkeypatch.setattr(fine_tuning, "PAPER_GRID", fine_tuning.PAPER_GRID[4:6])


@pytest.fixture
def on_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


_photos = []


@pytest.fixture
def photos():
    if not _photos:
        _photos.append(measure_references(photo_samples(4), tiny_weights(), SILENT))
    return _photos[0]


def test_the_network_is_trained_with_live_curves_and_classifies(on_cpu):
    updates = []
    method = train(photo_samples(6), options(), Progress(updates.append))
    samples = photo_samples(2, start=100)
    assert [result.best_class for result in method.classify(samples)] == [sample.label for sample in samples]
    assert method.card.validation.metrics.sample_count == 12
    points = [update.point for update in updates if update.point]
    assert {point.run for point in points} == {"fold 1", "fold 2", "fold 3", "the final network"}
    assert HELD_OUT_ACCURACY in points[0].values
    assert np.all(np.diff([update.fraction for update in updates]) > -1e-9)
    assert next(update for update in updates if update.findings or update.point).findings


@pytest.mark.parametrize(("thorough", "changed"), [(False, {"transition3", "denseblock4", "norm5"}), (True, "all")])
def test_what_is_trained_and_that_its_graph_agrees(photos, on_cpu, thorough, changed):
    """`thorough` takes the path that a GPU takes."""
    tuning = FineTuning(photos, options(thorough=thorough), SILENT)
    fresh, trained = (
        tuning._fresh(0).features,
        tuning._train(tuning._plan.recipes[0], SPLIT, "", SILENT).network.features,
    )
    moved = {name for name, weights in fresh.state_dict().items() if not weights.equal(trained.state_dict()[name])}
    assert "denseblock4.denselayer1.attention.conv.weight" in moved and "transition3.attention.squeeze.weight" in moved
    stages = {name.split(".")[0] for name in (fresh.state_dict() if changed == "all" else changed)}
    assert {name.split(".")[0] for name in moved} == stages
    fit = tuning.fit(SPLIT, "", SILENT)
    assert_graph_agrees(fit, photos)
    describer, subjects = Describer(fit.graphs(), [DENSENET], tuning._pictures.pixels[0]), tuning._pictures.pixels
    both_ways = [way for row in SPLIT.training for way in (subjects[row], subjects[row, ::-1, ::-1])]
    described = stacked([descriptors_of(describer.pools(Frames(each, WHOLE, each))) for each in both_ways])
    for name in (EARLY_TEXTURE, BY_COLOUR):
        centre = fit.head.scorer.reductions[name].scaling.centre
        off, upright_off = (np.linalg.norm(described[name][::step].mean(axis=0) - centre) for step in (1, 2))
        assert off < upright_off / 5


def test_what_the_last_block_learned_counts_by_a_fixed_weight_and_never_enters_the_stack(photos, on_cpu, monkeypatch):
    """Its held-out scores there would be those of samples that it was trained on."""
    tuning = FineTuning(photos, options(), SILENT)
    trained = tuning.fit(SPLIT, "", SILENT)
    monkeypatch.setattr(fine_tuning, "train_network", lambda *_, **__: [])
    fresh = tuning.fit(SPLIT, "", SILENT)
    assert trained.trials == fresh.trials
    learned = trained.descriptors[CLASSIFIER] - fresh.descriptors[CLASSIFIER]
    gained = trained.head.scorer.scores(trained.descriptors) - fresh.head.scorer.scores(fresh.descriptors)
    assert np.abs(learned).max() > 0.01 and gained == pytest.approx(fine_tuning.NETWORK_WEIGHT * learned, abs=1e-5)


def assert_graph_agrees(fit, photos):
    frames = photos.shots[3].frames()
    described = descriptors_of(Describer(fit.graphs(), fit.looks, frames.subject).pools(frames))
    assert described.keys() == fit.descriptors.keys()
    for name, descriptor in described.items():
        assert np.linalg.norm(descriptor - fit.descriptors[name][3]) < 0.01 * np.linalg.norm(descriptor)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("preset", [None, "paper"])
def test_a_network_trained_on_cuda_answers_alike_on_the_cpu(photos, preset):
    fit = FineTuning(photos, options(preset=preset), SILENT).fit(SPLIT, "", SILENT)
    assert "all layers" in fit.description
    assert_graph_agrees(fit, photos)


def test_the_published_form_needs_a_gpu_and_gives_the_same_descriptors(photos, on_cpu, monkeypatch):
    with pytest.raises(SeedStationError, match="paper-pooled"):
        train(photo_samples(2), options(preset="paper"))
    with monkeypatch.context() as with_gpu:
        with_gpu.setattr(fine_tuning, "training_device", lambda: torch.device("cuda"))
        plan = Plan.of(options(preset="paper"))
    monkeypatch.setattr(Plan, "of", lambda _: plan)
    fit = FineTuning(photos, options(), SILENT).fit(
        Split(np.array([0, 4]), SPLIT.tested[:0], SPLIT.tested, 0), "", SILENT
    )
    assert "without pooling" in fit.description and "SGD, rate 0.01, decay 0.0001" in fit.description
    assert_graph_agrees(fit, photos)


def test_the_grid_splits_groups_7_2_1_before_it_augments(on_cpu, monkeypatch):
    samples = [replace(each, group=f"{each.label} {each.name[-1]}") for each in photo_samples(20)]
    drawn, varied = set(), fine_tuning.Pictures.varied
    monkeypatch.setattr(
        fine_tuning.Pictures, "varied", lambda self, rows, rng: drawn.update(rows) or varied(self, rows, rng)
    )
    card = train(samples, options(preset="paper-grid", without=frozenset({"eca"}))).card
    taught, tested = {samples[row].group for row in drawn}, {answer.group for answer in card.validation.answers}
    assert (len(taught), len(tested), len(taught | tested)) == (14, 4, 18)
    assert sorted(trial.weight for trial in card.validation.trials) == [0, 1]
    assert card.description.startswith("SE-L-DenseNet121") and "kernel" not in card.description


def test_too_few_groups_for_the_papers_split_are_refused():
    with pytest.raises(SeedStationError, match="7:2:1"):
        train(photo_samples(2), options(preset="paper-pooled"))


def test_a_cancelled_training_resumes_and_ends_as_an_unbroken_one(photos, on_cpu, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    cancel = Event()
    stopping = Progress(lambda update: update.point and update.point.epoch == 2 and cancel.set(), cancel)
    with pytest.raises(Cancelled):
        FineTuning(photos, options(checkpoints=tmp_path), SILENT).fit(SPLIT, "", stopping)
    unbroken = FineTuning(photos, options(), SILENT).fit(SPLIT, "", SILENT)
    epochs, run_epoch = [], loop._Training.run_epoch
    monkeypatch.setattr(loop._Training, "run_epoch", lambda *given: epochs.append(1) or run_epoch(*given))
    resumed = FineTuning(photos, options(checkpoints=tmp_path), SILENT).fit(SPLIT, "", SILENT)
    assert len(epochs) == 2
    assert resumed.descriptors[DENSENET] == pytest.approx(unbroken.descriptors[DENSENET], abs=1e-4)


def test_the_checkup_names_a_dark_reference_and_a_copy():
    dark = photo_sample("dusk", seed_picture("amber", 50).point(lambda level: level // 5), "amber")
    samples = photo_samples(6)
    findings = check_references([*samples, dark, replace(samples[0], name="copy")], weights=tiny_weights()).findings
    assert {("dark", "dusk"), ("duplicate", "copy")} <= {(finding.check, finding.subject) for finding in findings}
    assert str(findings[0]).startswith("dusk: Left out")


@pytest.mark.parametrize("light", [1, 0.8])
def test_the_checkup_tells_when_a_class_had_its_own_light(light):
    pictures = [seed_picture("olive", number).point(lambda level: level * light) for number in range(8)]
    samples = photo_samples(8)[:8] + [photo_sample(f"{at}", each, "olive") for at, each in enumerate(pictures)]
    checks = {finding.check for finding in check_references(samples, weights=tiny_weights()).findings}
    assert ("confounded with backdrop" in checks) == (light != 1)


def test_descriptors_are_kept_within_bounds_and_a_damaged_one_is_made_again(photos, station_home, monkeypatch):
    def described():
        return describe(photos.shots, {DENSENET: photos.graph}, [DENSENET], SILENT)[DENSENET]

    assert np.array_equal(described(), photos.textures)
    entries = [path for path in (station_home / "cache").rglob("*") if path.is_file()]
    entries[0].write_bytes(entries[0].read_bytes()[:-9])
    calls, pools = [], Describer.pools
    monkeypatch.setattr(Describer, "pools", lambda *given: calls.append(1) or pools(*given))
    monkeypatch.setattr(descriptors, "MAX_BYTES", 3 * entries[1].stat().st_size)
    assert np.array_equal(described(), photos.textures)
    assert (len(entries), len(calls), sum(path.exists() for path in entries)) == (len(photos.shots), 1, 3)
