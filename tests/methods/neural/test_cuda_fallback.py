import os

import pytest
import torch

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import Progress
from seedstation.methods.comparison.comparing import compare
from seedstation.methods.comparison.contenders import ComparisonOptions
from seedstation.methods.neural import device, loop
from seedstation.methods.neural.cuda_fallback import CARD_CHECK, SWITCH, card_to_blame, cards_allowed
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral import learners
from seedstation.methods.training import train
from tests.support.methods import reference_samples


@pytest.fixture
def card(monkeypatch):
    """torch finds a card. What is sent to it stays on the CPU."""
    monkeypatch.setenv(SWITCH, "on")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    device._trial_of_the_card.cache_clear()
    yield
    device._trial_of_the_card.cache_clear()


def too_old(_):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for the error")


def notices(updates):
    return [str(finding) for update in updates for finding in update.findings if finding.check == CARD_CHECK]


def test_a_card_that_calculates_in_bfloat16_passes_its_trial(card, monkeypatch):
    right = device._small_gradient(device.CPU)
    monkeypatch.setattr(device, "mixed_precision", lambda _: torch.autocast("cpu", torch.bfloat16))
    rounded = device._small_gradient(device.CPU)
    assert not torch.equal(rounded, right)
    monkeypatch.setattr(device, "_small_gradient", lambda on: rounded if on == device.CUDA else right)
    assert device.training_device() == device.CUDA


@pytest.mark.parametrize("spoil", [too_old, torch.zeros_like, lambda gradient: gradient * torch.nan])
def test_a_card_that_fails_its_trial_is_passed_over_and_that_is_said_once(card, monkeypatch, spoil):
    right, updates = device._small_gradient(device.CPU), []
    monkeypatch.setattr(device, "_small_gradient", lambda on: spoil(right) if on == device.CUDA else right)
    monkeypatch.setattr(loop, "_told", set())
    network, dataset = torch.nn.Linear(2, 2), loop.Dataset(2, lambda rows, _: (torch.eye(2), torch.arange(2)))
    for progress in (Progress(), Progress(updates.append), Progress(updates.append)):
        loop.train_network(network, dataset, loop.Recipe("sgd", 0.1, 0, 1, 2), progress, run="", seed=0)
    assert network.weight.device == device.CPU
    (notice,) = notices(updates)
    assert "cannot train" in notice and "Search" not in notice


def test_the_switch_keeps_torch_from_the_card(card, monkeypatch):
    monkeypatch.setenv(SWITCH, "Off ")
    assert device.training_device() == device.CPU
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "-1"
    assert not device.card_refusal() and not device._trial_of_the_card.cache_info().misses


@pytest.mark.parametrize("value", ["", " ", "on", "ON", '"on"', "1", "off", '"off"', "of", "disabled", "cpu", "关"])
def test_only_a_yes_leaves_the_card_on(monkeypatch, value):
    monkeypatch.setenv(SWITCH, value)
    assert cards_allowed() == (value in ("", " ", "on", "ON", '"on"', "1"))


def failing(monkeypatch, error):
    """Only in this process, as with a card's broken state."""

    def learn(*_):
        raise error

    monkeypatch.setattr(learners, "learner", lambda _: learn)


def test_training_goes_on_with_the_cpu_when_the_card_is_full(card, monkeypatch):
    samples, options, updates = reference_samples(6), TrainingOptions(model="pls-da"), []
    expected = train(samples, options)
    failing(monkeypatch, torch.OutOfMemoryError("CUDA out of memory"))
    assert train(samples, options, Progress(updates.append)).card.validation == expected.card.validation
    assert ["ran out of memory" in notice for notice in notices(updates)] == [True]
    assert device.training_device() == device.CPU


def test_a_comparison_goes_on_with_the_cpu_when_the_card_fails(card, monkeypatch):
    failing(monkeypatch, RuntimeError("CUDA error: unspecified launch failure"))
    updates = []
    assert compare(reference_samples(6), ComparisonOptions(models=("pls-da",)), Progress(updates.append)).entries
    assert ["launch failure" in notice for notice in notices(updates)] == [True]


def test_other_trouble_is_not_laid_on_the_card(card, monkeypatch):
    assert card_to_blame(SeedStationError("training.diverged"))
    assert not any(map(card_to_blame, (Cancelled(), MemoryError(), SeedStationError("training.error_rate"))))
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    assert not card_to_blame(RuntimeError())
