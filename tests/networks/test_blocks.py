import pytest
import torch
from torch import nn

from seedstation.networks.layers import DenseBlock, Eca, Parts, SqueezeExcitation, Transition

SHAPES = {1: (nn.BatchNorm1d, (3, 32, 10)), 2: (nn.BatchNorm2d, (3, 32, 10, 6))}


@pytest.mark.parametrize("dimensions", SHAPES)
@pytest.mark.parametrize("gate", [Eca, SqueezeExcitation])
def test_a_fresh_gate_changes_nothing_but_can_learn(gate, dimensions):
    torch.manual_seed(0)
    features, module = torch.rand(SHAPES[dimensions][1]), gate(32)
    assert torch.equal(module(features), features)
    module(features).sum().backward()
    assert any(parameter.grad.any() for parameter in module.parameters())


def test_eca_weighs_a_channel_by_its_neighbours_only():
    eca, features = Eca(8), torch.ones(1, 8, 4)
    nn.init.constant_(eca.conv.weight, 0.1)
    louder = features.clone()
    louder[0, 3] = 5
    assert (eca(louder) != eca(features)).any(dim=2)[0].nonzero().flatten().tolist() == [2, 3, 4]


@pytest.mark.parametrize("dimensions", SHAPES)
def test_a_dense_block_keeps_its_input_and_a_transition_halves_it(dimensions):
    norm, shape = SHAPES[dimensions]
    parts, features = Parts(dimensions, norm), torch.randn(shape)
    grown = DenseBlock(parts, 32, layers=2, growth=4, attention=Eca)(features)
    assert grown.shape[1] == 40
    assert torch.equal(grown[:, :32], features)
    assert Transition(parts, 40)(grown).shape == (3, 20, *(side // 2 for side in shape[2:]))
    assert Transition(parts, 40, pooled=False)(grown).shape == (3, 20, *shape[2:])
