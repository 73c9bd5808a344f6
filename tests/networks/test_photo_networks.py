import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

from seedstation.methods.neural.device import count_flops, count_parameters
from seedstation.methods.photo import pretrained
from seedstation.methods.photo.backbones import Standardise
from seedstation.networks.dinov2 import Dinov2
from seedstation.networks.seca_l_densenet import Design, SecaLDenseNet, Size
from tests.support.photos import seed_picture, tiny_weights


def picture(side):
    pixels = torch.tensor(np.asarray(seed_picture("amber", 0, (side, side))))
    return Standardise()(pixels.permute(2, 0, 1)[None].float())


def published(which):
    path = pretrained.weights_on_disk(which)
    if path is None:
        pytest.skip(f"{which.repository} has not been downloaded")
    return load_file(path)


@pytest.mark.parametrize(
    ("se", "eca", "name", "count"),
    [
        (False, False, "L-DenseNet121", 7_978_856),
        (True, False, "SE-L-DenseNet121", 8_021_864),
        (False, True, "ECA-L-DenseNet121", 7_979_088),
        (True, True, "SECA-L-DenseNet121", 8_022_096),
    ],
)
def test_the_parameter_counts_are_those_of_the_papers_table_4(se, eca, name, count):
    with torch.device("meta"):
        assert count_parameters(SecaLDenseNet(1000, Design(se, eca), Size())) == count
    assert Design(se, eca).name == name


def test_the_published_form_has_the_same_parameters_and_86_billion_multiplications():
    with torch.device("meta"):
        network = SecaLDenseNet(1000, Design(pooled=False), Size())
        assert count_parameters(network) == 8_022_096
        assert count_flops(network, torch.zeros(1, 3, 224, 224)) / 2e9 == pytest.approx(86.2, abs=0.1)


def stock_densenet(weights, pictures):
    """DenseNet as its paper gives it, straight from the weights."""

    def activated(features, name):
        parts = (weights[f"features.{name}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(features, *parts).relu()

    def convolved(features, name, stride=1):
        kernel = weights[f"features.{name}.weight"]
        return functional.conv2d(features, kernel, stride=stride, padding=kernel.shape[-1] // 2)

    features = functional.max_pool2d(activated(convolved(pictures, "conv0", 2), "norm0"), 3, 2, 1)
    for block, layers in enumerate(Size.of(weights).blocks, 1):
        for layer in (f"denseblock{block}.denselayer{at + 1}" for at in range(layers)):
            narrow = convolved(activated(features, f"{layer}.norm1"), f"{layer}.conv1")
            features = torch.cat([features, convolved(activated(narrow, f"{layer}.norm2"), f"{layer}.conv2")], 1)
        if block < 4:
            joined = convolved(activated(features, f"transition{block}.norm"), f"transition{block}.conv")
            features = functional.avg_pool2d(joined, 2)
    return activated(features, "norm5")


@torch.no_grad()
@pytest.mark.parametrize("real", [False, True])
def test_a_fresh_network_keeps_the_pretrained_features(real):
    weights = published(pretrained.DENSENET) if real else load_file(tiny_weights() / "densenet121.tv_in1k.safetensors")
    wanted = stock_densenet(weights, picture(224))
    gated, leaky = (
        SecaLDenseNet.pretrained(weights, 2, design).eval().features(picture(224))
        for design in (Design(leaky_relu=False), Design())
    )
    assert torch.allclose(gated, wanted, atol=1e-3)
    assert 0.97 < functional.cosine_similarity(leaky.mean((2, 3)), wanted.mean((2, 3))) < 1


@torch.no_grad()
def test_dinov2_gives_what_its_publishers_code_gives():
    """The values are from Dinov2Model in transformers, for the same input."""
    wave = torch.sin(torch.arange(3 * 224 * 224) / 97).view(1, 3, 224, 224)
    tokens = Dinov2(published(pretrained.DINOV2), 224)(wave)[-1]
    assert tokens[0, [0, 100], :3].flatten().tolist() == pytest.approx(
        [-1.936, 1.737, 0.655, 0.134, 4.335, 0.607], abs=2e-3
    )
