import sys
from dataclasses import replace

import pytest
import torch

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import SILENT
from seedstation.methods.comparison import photo_contenders
from seedstation.methods.comparison.comparing import compare
from seedstation.methods.comparison.contenders import ComparisonOptions
from seedstation.methods.photo import backbones, fine_tuning
from tests.support.photos import photo_samples, tiny_weights


def compared(count=4, **choices):
    return compare(photo_samples(count), ComparisonOptions(paper_split=True, weights=tiny_weights(), **choices))


def test_the_ablation_trains_eight_different_networks(monkeypatch):
    monkeypatch.setattr(fine_tuning, "LAST_BLOCK_RECIPE", replace(fine_tuning.LAST_BLOCK_RECIPE, epochs=1))
    entries = compared(models=("seca-l-densenet",), ablation=True).entries
    assert len({entry.description.split(",")[0] for entry in entries}) == 8
    assert len({entry.parameters for entry in entries}) == 4
    assert all(entry.curve and entry.flops and entry.samples_per_second for entry in entries)


def test_without_torchvision_only_the_stock_networks_are_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchvision", None)
    comparison = compared(10, models=("auto", "vgg16"))
    assert [(entry.contender.model, entry.metrics.accuracy) for entry in comparison.entries] == [("auto", 1)]
    assert ".[stock]" in comparison.findings[-1].remedy


def test_a_stock_network_is_trained_and_measured_like_the_others(monkeypatch):
    network = torch.nn.Sequential(torch.nn.AvgPool2d(224), torch.nn.Flatten(), torch.nn.Linear(3, 2))
    monkeypatch.setattr(photo_contenders, "stock_network", lambda *_: network)
    monkeypatch.setattr(photo_contenders, "FULL_RECIPE", replace(photo_contenders.FULL_RECIPE, epochs=2))
    (entry,) = compared(models=("resnet50",)).entries
    assert (entry.parameters, len(entry.curve)) == (8, 2)


@pytest.mark.parametrize("model", backbones.LAST_LAYERS)
def test_torchvisions_networks_take_their_weights_from_a_folder(model, tmp_path):
    try:
        models = backbones._torchvision_models()
    except SeedStationError:
        pytest.skip("needs the extra `stock`")
    saved = models.get_model(model).state_dict()
    first = next(iter(saved.values()))
    saved = {name.replace(".norm1.", ".norm.1."): weights for name, weights in saved.items()}
    torch.save(saved, tmp_path / models.get_model_weights(model)[backbones.WEIGHTS].url.rsplit("/", 1)[1])
    network = backbones.stock_network(model, 3, tmp_path, SILENT).eval()
    assert next(network.parameters()).equal(first)
    assert network(torch.zeros(1, 3, 224, 224)).shape == (1, 3)
