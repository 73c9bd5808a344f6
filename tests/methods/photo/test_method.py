import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.files import SourceFile
from seedstation.common.wording import verbatim
from seedstation.methods.library import load_method, method_from_bytes
from seedstation.methods.method import pack
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo.descriptors import Histogram, Pool, heat_map
from seedstation.methods.training import train
from seedstation.photos.decoding import Photo
from seedstation.photos.framing import WHOLE, Frames
from seedstation.photos.lighting import scaled
from tests.support.photos import (
    foreign_picture,
    photo_sample,
    photo_samples,
    seed_picture,
    tiny_photo_method,
    tiny_weights,
    write_photos,
)


@pytest.fixture
def method():
    return tiny_photo_method()


def test_new_photos_get_their_class_from_a_saved_method(method, tmp_path):
    method.save(tmp_path / "seeds.method")
    samples = photo_samples(10, start=100)
    results = load_method(tmp_path / "seeds.method").classify(samples)
    assert [(result.sample, result.candidates) for result in results] == [
        (each.name, (each.label,)) for each in samples
    ]
    assert method.classify(samples[-1:])[0].confidence == pytest.approx(results[-1].confidence, abs=1e-4)
    assert method.card.subject == "single seeds on a tray"
    assert "not the published ones" in method.card.description


def relit(label, number, gains):
    picture = Image.fromarray(scaled(np.asarray(seed_picture(label, number)), np.ones(3) * gains))
    return photo_sample(f"{label}{number}", picture, label)


@pytest.mark.parametrize("gains", [0.7, 1.2, (1.05, 0.97, 0.87)])
def test_an_ordinary_change_of_light_changes_no_answer(method, gains):
    samples = [relit(label, number, gains) for label in ("amber", "olive") for number in (100, 101, 102)]
    assert [(each.class_name, each.findings) for each in method.classify(samples)] == [(s.label, ()) for s in samples]


def test_a_larger_change_of_light_is_told(method):
    dim, dark = method.classify([relit("amber", 100, 0.6), relit("amber", 100, 0.25)])
    assert [(each.check, each.severity) for each in dim.findings] == [("light", "warning")]
    assert dark.verdict == "rejected"


def test_the_validation_says_what_another_light_does(method):
    (disturbance,) = method.card.validation.disturbances
    assert disturbance.name.startswith("Light") and disturbance.changed == 0


def test_the_heat_map_follows_a_seed_that_was_laid_level():
    picture = Image.new("RGB", (280, 140), (200,) * 3)
    ImageDraw.Draw(picture).line((100, 30, 170, 110), (90, 90, 90), width=30)
    ImageDraw.Draw(picture).ellipse((157, 97, 173, 113), (255, 0, 0))
    frames = Frames.level(np.asarray(picture), (200,) * 3)
    red = (frames.subject[..., 1] < 30).reshape(14, 16, 14, 16, 1).mean(axis=(1, 3))
    heat = heat_map({"red": Pool(red, np.asarray, frames.box)}, {"red": np.ones(1)}, {"red": 0 * red}, frames.turn)
    assert np.unravel_index(heat.argmax(), heat.shape) == pytest.approx((105 / 5 - 0.5, 165 / 10 - 0.5), abs=1)


def test_a_photo_of_something_else_is_unknown(method):
    (result,) = method.classify([photo_sample("quilt", foreign_picture())])
    assert (result.verdict, result.candidates, result.evidence) == ("unknown", (), None)


def test_a_blurred_photo_is_rejected_with_a_remedy(method):
    (result,) = method.classify([photo_sample("seed", seed_picture("amber", 100).filter(ImageFilter.GaussianBlur(4)))])
    assert (result.verdict, str(result.reason), result.candidates) == ("rejected", "The photo is blurred.", ())
    assert "Focus" in result.findings[0].remedy


def test_a_refused_or_changed_photo_costs_only_its_own_answer(method):
    first, second = photo_samples(1, start=100)
    refused = replace(first, findings=(Finding("duplicate", Severity.FAILURE, verbatim("It is a copy.")),))
    changed = replace(first, photo=Photo(SourceFile("seed.jpg", "0" * 64, lambda: b"other"), "", b""))
    results = method.classify([refused, changed, second])
    assert [str(result.reason) for result in results] == [
        "It is a copy.",
        "seed.jpg has changed since it was imported.",
        "",
    ]
    assert [result.best_class for result in results] == [None, None, second.label]


@pytest.mark.parametrize("centre", [(0.3, 0.7), (0.7, 0.3)])
def test_the_heat_lies_on_the_seed(method, centre):
    picture = seed_picture("olive", 100, centre=centre)
    (result,) = method.classify([photo_sample("seed", picture)])
    cells = np.asarray(picture.resize(result.evidence.shape, Image.Resampling.BOX)).reshape(-1, 3)
    assert (cells[result.evidence.argmax()] != cells[0]).any()  # not bare backdrop
    hot = np.argwhere(result.evidence > 0.5)[:, ::-1] + 0.5
    assert hot.mean(axis=0) / len(result.evidence) == pytest.approx(centre, abs=0.06)
    assert np.abs(result.evidence).max() == 1


def test_an_unusual_cell_is_drawn_where_its_frame_lies():
    usual = np.zeros((4, 4, 1), np.float32)
    usual[3, 0] = 5  # as in every photo
    cells = usual.copy()
    cells[0, 3] = 1
    pools = {"only": Pool(cells, np.asarray, (0.25, 0.5, 0.75, 1.0))}
    heat = heat_map(pools, {"only": np.ones(1)}, {"only": usual}, Frames.turn)
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert (row / 28, column / 28) == pytest.approx((0.53, 0.7), abs=0.05)
    assert not heat[:14].any()


def test_a_histograms_empty_bins_change_no_influence():
    rng = np.random.default_rng(0)
    cells, usual = rng.random((2, 3, 3, 50)) * (rng.random((2, 1, 1, 50)) < 0.4)
    slope = rng.standard_normal(50)
    sparse, full = (kind(cells, np.sqrt, WHOLE).influence(slope, usual) for kind in (Histogram, Pool))
    assert sparse == pytest.approx(full)


def test_slopes_are_those_of_the_scores(method):
    scorer, rng = method._head.scorer, np.random.default_rng(0)
    at = {name: each.scaling.centre[None].astype(float) for name, each in scorer.reductions.items()}
    scores, slopes = scorer.explained_scores(at)
    lead = np.where(scores[0] == scores.max(), 1, -1)
    for name, slope in slopes.items():
        step = 1e-4 * rng.standard_normal(slope.shape)
        change = scorer.scores(at | {name: at[name] + step}) - scorer.scores(at | {name: at[name] - step})
        assert (change @ lead).item() / 2 == pytest.approx((slope * step).sum(), rel=0.02)


def test_a_method_that_answers_otherwise_here_is_refused(method):
    file = method.file
    arrays = file.arrays | {"cases/scores": file.arrays["cases/scores"][::-1]}
    with pytest.raises(SeedStationError, match="stored answers"):
        method_from_bytes(pack(file.card, file.settings(dict), arrays).content)


def test_the_command_classifies_without_torch_or_weights(method, tmp_path):
    method.save(tmp_path / "seeds.method")
    script = (
        "import sys; from seedstation.cli.main import main; main(sys.argv[1:]);"
        "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    )
    lot = write_photos(tmp_path / "lot", 1, start=100) / "olive"
    command = [sys.executable, "-c", script, "classify", tmp_path / "seeds.method", lot]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HF_HOME": str(tmp_path)})
    assert (ran.returncode, ran.stdout.split(",")[0]) == (0, "olive100: olive"), ran.stderr


def heap(label, number, gains=1):
    """Coarse grains or fine ones, filling the photo."""
    rng = np.random.default_rng([number, *label.encode()])
    grains = rng.uniform(0.3, 1, {"coarse": (12, 16, 1), "fine": (36, 48, 1)}[label]) * (200, 190, 150) * gains
    picture = Image.fromarray(grains.astype(np.uint8)).resize((128, 96), Image.Resampling.NEAREST)
    return photo_sample(f"{label}{number}", picture, label)


def test_only_a_heap_under_another_lamp_may_lie_farther_and_is_told():
    references = [heap(label, number) for label in ("coarse", "fine") for number in range(6)]
    method = train(references, TrainingOptions(weights=tiny_weights()))
    lot = [heap("fine", 100), heap("fine", 100, (0.83, 0.9, 1.04))]
    usual, strange = method.classify(lot)
    assert (usual.findings, [each.check for each in strange.findings]) == ((), ["light"])
    assert (usual.best_class, strange.best_class) == ("fine", "fine")
    method._leeway = 0
    same, farther = method.classify(lot)
    assert same.distance == usual.distance and farther.distance > strange.distance
