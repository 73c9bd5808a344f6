import pytest
import torch
from torch import nn

from seedstation.methods.neural.device import count_parameters
from seedstation.networks.layers import Parts
from seedstation.networks.stock import STOCK, stock_network


@pytest.mark.parametrize("name", STOCK)
@pytest.mark.parametrize("points", [16, 3601])
def test_each_takes_spectra_of_any_length(name, points):
    with torch.device("meta"):
        assert stock_network(name, 6, 4)(torch.empty(2, 6, points)).shape == (2, 4)


@pytest.mark.parametrize(
    ("name", "published", "tolerance"),
    [
        ("densenet121", 7_978_856, 0),
        ("resnet50", 25_557_032, 0),
        ("googlenet", 7.0e6, 0.005),
        ("mobilenetv3", 5_483_032, 0.005),
        ("ghostnet", 5_182_508, 0.005),
    ],
)
def test_built_in_2d_for_imagenet_each_has_its_published_size(name, published, tolerance):
    with torch.device("meta"):
        network = STOCK[name](Parts(2, nn.BatchNorm2d), 3, 1000)
    assert count_parameters(network) == pytest.approx(published, rel=tolerance, abs=0)
