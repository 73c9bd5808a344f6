import shutil
from threading import Event

import huggingface_hub
import pytest

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import SILENT, Progress
from seedstation.methods.photo import backbones, pretrained
from seedstation.methods.photo.pretrained import DENSENET, DINOV2, load_weights
from tests.support.photos import tiny_weights

FILE = "densenet121.tv_in1k.safetensors"


@pytest.fixture(autouse=True)
def bare_pc(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr(pretrained, "INSTALLED", tmp_path / "installed")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)


def test_the_named_folder_comes_first_then_the_installation_then_the_downloads(tmp_path, monkeypatch):
    named = tmp_path / "named" / DENSENET.name / "model.safetensors"
    places = [named, tmp_path / "installed" / FILE, tmp_path / "downloads" / FILE]
    for place in places:
        place.parent.mkdir(parents=True)
        shutil.copy(tiny_weights() / FILE, place)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(places[-1]))
    for place in places:
        assert load_weights(DENSENET, tmp_path / "named", SILENT).path == place
        place.unlink()


def test_without_weights_nothing_is_trained(tmp_path):
    with pytest.raises(SeedStationError, match=f"could not be downloaded.*{FILE}"):
        load_weights(DENSENET, None, SILENT)
    with pytest.raises(SeedStationError, match="does not exist"):
        load_weights(DENSENET, tmp_path / "misspelt", SILENT)


def test_damaged_or_mixed_up_weights_are_refused(tmp_path):
    (tmp_path / FILE).write_bytes((tiny_weights() / FILE).read_bytes()[:-100])
    with pytest.raises(SeedStationError, match="does not hold DenseNet121"):
        load_weights(DENSENET, tmp_path, SILENT)
    with pytest.raises(SeedStationError, match="does not hold"):
        backbones.dinov2_graph(load_weights(DENSENET, tiny_weights(), SILENT))
    with pytest.raises(SeedStationError, match="does not hold"):
        backbones.densenet(load_weights(DINOV2, tiny_weights(), SILENT), 2, backbones.PLAIN, 0)
    short = load_weights(DENSENET, tiny_weights(), SILENT)
    del short.tensors["features.transition2.conv.weight"]
    with pytest.raises(SeedStationError, match="does not hold"):
        backbones.densenet(short, 2, backbones.PLAIN, 0)


def test_a_download_reports_its_progress_and_can_be_cancelled(monkeypatch):
    def download(*_, tqdm_class, **__):
        with tqdm_class(total=4) as bar:
            for _ in range(4):
                bar.update(1)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    cancel, fractions = Event(), []
    progress = Progress(
        lambda update: fractions.append(update.fraction) or (update.fraction == 0.5 and cancel.set()), cancel
    )
    with pytest.raises(Cancelled):
        load_weights(DENSENET, None, progress)
    assert fractions == [0, 0.25, 0.5]
