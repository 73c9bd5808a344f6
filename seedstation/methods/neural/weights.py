"""A network's weights as plain arrays, and the network as an ONNX graph."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from seedstation.arrays import Arrays


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    """A copy, for instance of `network.state_dict()`."""
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def export_onnx(network: nn.Module, example: Tensor, outputs: Sequence[str]) -> bytes:
    """The input is named `input`, and any batch size will do. The network is left on the CPU, ready to classify."""
    graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs onnxscript and takes many times as long.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", category=torch.jit.TracerWarning, module="torch")  # its own size checks
        torch.onnx.export(
            network.cpu().eval(),
            (example.cpu(),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["input"],
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in ("input", *outputs)},
        )
    return graph.getvalue()
