"""Where torch trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from seedstation.errors import SeedStationError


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
        raise SeedStationError(
            "The graphics card ran out of memory.",
            "Close other programs that use it or choose a smaller network. "
            "To train on the CPU instead, set CUDA_VISIBLE_DEVICES to -1.",
        ) from error
