import numpy as np
import pytest
import torch

from seedstation.methods.neural import runtime
from seedstation.methods.neural.device import export_onnx
from seedstation.methods.neural.runtime import Runner

CASES = np.arange(6.0).reshape(2, 3)
PASSED_OVER = "CPU (the GPU failed its check)"


@pytest.fixture(scope="module")
def graph():
    return export_onnx(torch.nn.ReLU(), torch.zeros(1, 3), ["scores"])


class Card:
    """Stands in for a GPU's session."""

    def __init__(self, answer, provider):
        self.answer, self.provider = answer, provider

    def run(self, _, inputs):
        return [self.answer(inputs["input"])]

    def get_providers(self):
        return [self.provider]


def out_of_memory(_):
    raise RuntimeError("out of memory")


@pytest.mark.parametrize(
    ("card", "device"),
    [
        (Card(np.abs, "DmlExecutionProvider"), "GPU (DirectML)"),
        (Card(lambda inputs: inputs * 1.01, "DmlExecutionProvider"), PASSED_OVER),
        (Card(lambda inputs: inputs * np.nan, "DmlExecutionProvider"), PASSED_OVER),
        (Card(out_of_memory, "DmlExecutionProvider"), "CPU"),
        (Card(np.abs, "CPUExecutionProvider"), PASSED_OVER),
    ],
)
def test_a_gpu_is_used_only_if_it_answers_as_the_cpu_does(graph, monkeypatch, card, device):
    real = runtime.onnx_session
    monkeypatch.setattr(runtime.onnxruntime(), "get_available_providers", lambda: ["DmlExecutionProvider"])
    monkeypatch.setattr(
        runtime,
        "onnx_session",
        lambda graph, provider, *rest, **named: card if "Dml" in provider else real(graph, provider, *rest),
    )
    runner = Runner(graph, CASES)
    assert runner.device == device
    assert runner(-np.ones((1, 3)))[0].max() == (0 if device.startswith("CPU") else 1)


def test_a_damaged_graph_is_a_value_error(graph):
    with pytest.raises(ValueError, match="not a network"):
        Runner(graph[:-20], CASES)
