"""A network in torch: the device that it trains on, its size and arithmetic, and its weights as arrays or ONNX."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from seedstation.common.arrays import Arrays
from seedstation.common.errors import SeedStationError


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"


@contextmanager
def gpu_memory_explained() -> Iterator[None]:
    """Also works as a decorator."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        torch.cuda.empty_cache()
        raise SeedStationError("training.graphics_memory") from error


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_flops(network: nn.Module, example: Tensor) -> int:
    """For one sample: the convolutions and matrix products, a multiplication and an addition counting as two."""
    # The counter cannot see into the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network.eval()(example[:1].to(next(network.parameters()).device))
    return counter.get_total_flops()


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
