"""How large a network is, and how much arithmetic it needs."""

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_flops(network: nn.Module, example: Tensor) -> int:
    """For one sample: the convolutions and matrix products, a multiplication and an addition counting as two."""
    # The counter cannot see into the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network.eval()(example[:1].to(next(network.parameters()).device))
    return counter.get_total_flops()
