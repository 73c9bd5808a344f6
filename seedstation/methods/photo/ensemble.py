"""The model `auto`: kernel models on two pretrained networks' descriptors and on colour."""

from seedstation.methods.comparison.field import Split
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo import graphs, pretrained
from seedstation.methods.photo.descriptors import COLOUR, DENSENET, DENSENET_WHOLE, DINOV2, DINOV2_SUMMARY
from seedstation.methods.photo.head import fit_head
from seedstation.methods.photo.learner import Fit
from seedstation.methods.photo.reference_photos import ReferencePhotos, describe
from seedstation.progress import Progress

FURTHER_LOOKS = (DENSENET_WHOLE, DINOV2, COLOUR)
VIEWS = {
    "both networks and colour": (DENSENET, DENSENET_WHOLE, DINOV2_SUMMARY, DINOV2, COLOUR),
    "both networks": (DENSENET, DENSENET_WHOLE, DINOV2_SUMMARY, DINOV2),
    "DINOv2": (DINOV2_SUMMARY, DINOV2),
    "DINOv2 and colour": (DINOV2_SUMMARY, DINOV2, COLOUR),
    "DenseNet, DINOv2's summary and colour": (DENSENET, DENSENET_WHOLE, DINOV2_SUMMARY, COLOUR),
}


class Ensemble:
    def __init__(self, photos: ReferencePhotos, options: TrainingOptions, progress: Progress) -> None:
        self._references = photos.references
        dinov2 = pretrained.load_weights(pretrained.DINOV2, options.weights, progress.part(0, 0.05))
        self._graphs = {DENSENET: photos.graph, DINOV2: graphs.dinov2_graph(dinov2)}
        self._descriptors = describe(photos.references.samples, self._graphs, FURTHER_LOOKS, progress.part(0.05, 1))
        self._descriptors[DENSENET] = photos.textures
        self._description = (
            f"Kernel ridge models on colour and on the features of DenseNet121, with {photos.weights.origin}, "
            f"and of DINOv2-small, with {dinov2.origin}"
        )

    def fit(self, split: Split, run: str, progress: Progress) -> Fit:
        head, trials = fit_head(VIEWS, self._descriptors, self._references, split.training, split.seed, progress)
        return Fit(head, self._descriptors, (DENSENET, *FURTHER_LOOKS), lambda: self._graphs, self._description, trials)
