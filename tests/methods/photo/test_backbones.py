import numpy as np
import pytest
import torch

from seedstation.common.progress import SILENT
from seedstation.methods.photo import backbones, pretrained
from seedstation.methods.photo.descriptors import DENSENET, PATCH_PAIRS, TEXTURE, WHOLE_TEXTURE, Describer, as_input
from seedstation.networks.dinov2 import Dinov2
from seedstation.photos.framing import SIDE, WHOLE, Frames
from tests.support.photos import seed_picture, tiny_dinov2, tiny_weights

PICTURE = np.asarray(seed_picture("amber", 0, (SIDE, SIDE), centre=(0.3, 0.4)))


def test_the_pairs_are_entries_of_a_matrix_square_root(monkeypatch):
    monkeypatch.setattr(backbones, "LIKENESS", 0.0)  # every patch counts alike
    monkeypatch.setattr(backbones, "ROOT_STEPS", 16)
    torch.manual_seed(0)
    network, picture = Dinov2(tiny_dinov2(), SIDE), torch.from_numpy(as_input(PICTURE))
    with torch.no_grad():
        pairs = backbones._Dinov2Outputs(network)(picture)[2][0].mean(dim=(0, 1)).reshape(backbones.PARTNERS, -1)
        patches = network(backbones.Standardise()(picture))[-1][0, 1:].numpy()
    _, lengths, directions = np.linalg.svd(patches / np.linalg.norm(patches), full_matrices=False)
    root = directions.T * lengths @ directions
    assert pairs[2, :-3].numpy() == pytest.approx(np.diag(root, 3), abs=0.02 * np.abs(np.diag(root, 3)).max().item())


def test_the_texture_is_the_same_when_densenets_pass_is_used_for_it():
    weights = pretrained.load_weights(pretrained.DENSENET, tiny_weights(), SILENT)
    network, frames = backbones.densenet(weights, 1, backbones.PLAIN, 0), Frames(PICTURE, WHOLE, PICTURE)
    graphs = {DENSENET: backbones.densenet_graph(network), TEXTURE: backbones.early_graph(network)}
    alone, shared = (Describer(graphs, looks, PICTURE).pools(frames)[TEXTURE] for looks in ([TEXTURE], list(graphs)))
    assert np.allclose(alone.cells, shared.cells, atol=1e-6)


def test_a_subject_is_described_alike_either_way_round_and_its_cells_turn_with_it():
    densenet, dinov2 = (
        pretrained.load_weights(each, tiny_weights(), SILENT) for each in (pretrained.DENSENET, pretrained.DINOV2)
    )
    graphs = {
        TEXTURE: backbones.early_graph(backbones.densenet(densenet, 1, backbones.PLAIN, 0)),
        PATCH_PAIRS: backbones.dinov2_graph(dinov2),
    }
    describer = Describer(graphs, list(graphs), PICTURE)
    one, other = (describer.pools(Frames(each, WHOLE, PICTURE)) for each in (PICTURE, PICTURE[::-1, ::-1]))
    for name in one.keys() - {WHOLE_TEXTURE}:
        assert np.allclose(one[name].cells, other[name].cells[::-1, ::-1], atol=1e-5)
    assert not np.allclose(one[TEXTURE].cells, other[TEXTURE].cells, atol=1e-2)
