"""The captured step. On a CPU, a tape of torch's operations stands in for the CUDA graph."""

from contextlib import nullcontext
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from seedstation.common.errors import Cancelled
from seedstation.common.progress import Progress
from seedstation.methods.neural import device, loop
from seedstation.methods.neural.checkpoints import Checkpoint
from seedstation.methods.neural.device import Chance, DeviceRows, on_device
from seedstation.methods.neural.loop import Dataset, Recipe, train_network
from seedstation.methods.neural.step import CapturedStep, CudaRecorder, Step
from seedstation.methods.photo.training_pictures import augmented
from seedstation.networks.eca_densenet import LIGHT, EcaDenseNet
from seedstation.networks.seca_l_densenet import Design, SecaLDenseNet, Size

RECIPE = Recipe("adamw", 0.01, 0.01, epochs=3, batch_size=4, schedule="cosine", averaged_share=0.7)
COUNT = 11  # batches of 4, 4 and 3
NETWORKS = {
    "spectral": (lambda: EcaDenseNet(2, 40, 3, replace(LIGHT, layers=(1, 1))), (2, 40)),
    "spectral, pooled": (lambda: EcaDenseNet(2, 40, 3, replace(LIGHT, layers=(1,), keeps_position=False)), (2, 40)),
    "photo": (lambda: SecaLDenseNet(3, Design(), Size((1, 1), 16)), (3, 16, 16)),
}
capturing = torch.cuda.is_current_stream_capturing
on_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


class Tape(TorchDispatchMode):
    """Like a CUDA graph, it repeats the operations on the same tensors, with every Python number frozen."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, _types, arguments=(), named=None):
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags):
            raise RuntimeError(f"{operation} waits for the device")
        result = operation(*arguments, **(named or {}))
        if not operation.is_view and operation.namespace == "aten":
            self.operations.append((operation, arguments, named or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, arguments, named, result in self.operations:
            for place, value in zip(tree_leaves(result), tree_leaves(operation(*arguments, **named)), strict=True):
                if isinstance(place, torch.Tensor) and place is not value:
                    place.copy_(value)


class Recorder:
    aside = nullcontext

    def __init__(self, spoil=lambda tape: None):
        self.spoil, self.replays = spoil, 0

    def record(self, work):
        with Tape() as tape:
            work()
        self.spoil(tape)

        def replay():
            self.replays += 1
            tape.replay()

        return replay


def lessons(shape, *, soft=False):
    rows = DeviceRows(np.random.default_rng(0).normal(size=(COUNT, *shape)).astype(np.float32))

    def batch(drawn, _):
        inputs, labels = rows[drawn], on_device(drawn % 3)
        return inputs + 0.1 * torch.randn_like(inputs), 0.1 + 0.7 * nn.functional.one_hot(labels, 3) if soft else labels

    return Dataset(COUNT, batch)


@pytest.fixture
def train(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

    def train(name, recorder, recipe=RECIPE, *, captured=True, **more):
        """Without capturing, the weights still lie in memory as for a card, so the rounding is the same."""
        make, shape = NETWORKS[name]
        with Chance(0):
            network = make()
        with monkeypatch.context() as patch:
            patch.setattr(loop, "recorder_for", lambda _: recorder)
            if not captured:
                patch.setattr(loop, "CapturedStep", lambda plain, _: plain)
            curve = train_network(network, lessons(shape, soft=name == "spectral"), recipe, run="", seed=1, **more)
        return network.state_dict(), [point.values for point in curve]

    return train


@pytest.mark.parametrize(("name", "optimiser"), [("spectral", "adamw"), ("spectral, pooled", "adam"), ("photo", "sgd")])
def test_replayed_steps_give_the_plain_steps_weights_and_curve(train, name, optimiser):
    recorder, recipe = Recorder(), replace(RECIPE, optimiser=optimiser)
    torch.testing.assert_close(train(name, recorder, recipe), train(name, recorder, recipe, captured=False))
    assert recorder.replays == 9 + 2 * 2  # every step, and the check of each batch size


def broken(_):
    raise RuntimeError("operation not permitted when stream is capturing")


def leaving_out(name):
    def spoil(tape):
        tape.operations = [each for each in tape.operations if name not in str(each[0])]

    return spoil


def frozen_rate(tape):
    for _, _, named, _ in tape.operations:
        if "lr" in named:
            named["lr"] = named["lr"].clone()


def frozen_inputs(tape):
    at = [str(each[0]) for each in tape.operations].index("aten.convolution.default")
    operation, (inputs, *others), *rest = tape.operations[at]
    tape.operations[at] = (operation, (inputs.clone(), *others), *rest)


def only_the_second(spoil):
    tapes = []
    return lambda tape: spoil(tape) if tapes else tapes.append(tape)


@pytest.mark.parametrize(
    "spoil", [broken, only_the_second(broken), frozen_rate, frozen_inputs, leaving_out("adam"), leaving_out("backward")]
)
def test_a_capture_that_fails_or_is_wrong_leaves_the_training_as_the_plain_step_has_it(train, spoil, caplog):
    recipe = replace(RECIPE, epochs=2)
    torch.testing.assert_close(
        train("photo", Recorder(spoil), recipe), train("photo", Recorder(), recipe, captured=False)
    )
    assert caplog.text.count("could not be captured") == 1


def test_a_captured_training_can_be_cancelled_and_resumed(train, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", -1)
    cancel, checkpoint = Event(), Checkpoint.of(tmp_path, RECIPE)
    with pytest.raises(Cancelled):
        train(
            "photo", Recorder(), checkpoint=checkpoint, progress=Progress(lambda at: at.point and cancel.set(), cancel)
        )
    resumed = train("photo", recorder := Recorder(), checkpoint=checkpoint)
    torch.testing.assert_close(resumed, train("photo", Recorder(), captured=False))
    assert recorder.replays == 6 + 2 * 2


class OnlyOnTheDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, _types, arguments=(), named=None):
        tensors = [each for each in tree_leaves((arguments, named)) if isinstance(each, torch.Tensor)]
        assert all(each.is_meta or not each.ndim for each in tensors), f"{operation} takes a tensor from the CPU"
        return operation(*arguments, **(named or {}))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_needs_neither_its_values_nor_anything_from_the_cpu(name):
    """A meta tensor has only a shape, so reading one, or a shape that depends on one, is an error."""
    make, shape = NETWORKS[name]
    network, inputs = make().to("meta"), torch.empty(4, *shape, device="meta")
    with OnlyOnTheDevice():
        network(augmented(inputs) if name == "photo" else inputs).sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())


@pytest.mark.parametrize(("free", "copies"), [(10_000, [(2,)]), (1_000, [(2, 10)])])
def test_data_stays_on_the_device_if_it_fits_and_is_sent_by_the_batch_if_not(monkeypatch, free, copies):
    sent = []
    monkeypatch.setattr(device, "training_device", lambda: torch.device("meta"))
    monkeypatch.setattr(device, "on_device", lambda values: sent.append(values.shape) or on_device(values))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, 10_000))
    batch = DeviceRows(np.zeros((100, 10), np.uint8))[np.array([3, 5])]
    assert batch.is_meta and batch.shape == (2, 10) and sent == copies


@on_a_card
@pytest.mark.parametrize("optimiser", ["adamw", "adam", "sgd"])
@pytest.mark.parametrize("name", NETWORKS)
def test_on_a_card_the_step_is_captured_and_then_never_waits(name, optimiser):
    make, shape = NETWORKS[name]
    plain = Step(make().cuda(), optimiser, 0.01, 0.01)
    step, dataset = CapturedStep(plain, CudaRecorder()), lessons(shape)
    for size in (4, 3):
        step(*dataset.batch(np.arange(size), None), 0.01)
    assert len(step.recordings) == 2 and not step.failed
    torch.cuda.set_sync_debug_mode("error")
    try:
        step(*dataset.batch(np.arange(4), None), 0.01)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@on_a_card
@pytest.mark.parametrize("fault", [lambda scores: scores.sum().item(), lambda _: 1 / (not capturing())])
def test_on_a_card_a_broken_capture_spoils_neither_its_training_nor_the_next(fault, caplog):
    (make, shape), precisions = NETWORKS["photo"], set()
    for faulty in (True, False):
        caplog.clear()
        network = make()
        network.classifier.register_forward_hook(lambda _, __, scores: precisions.add(scores.dtype))
        if faulty:
            network.register_forward_hook(lambda _, __, scores: scores + 0 * fault(scores))
        curve = train_network(network, lessons(shape), replace(RECIPE, epochs=40), run="", seed=1)
        assert curve[-1].values["accuracy"] > 0.9
        assert ("could not be captured" in caplog.text) == faulty
    assert precisions == {torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32}
