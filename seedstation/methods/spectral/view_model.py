"""A kernel model on views of spectra: what `auto`, PLS-DA and the SVM all come down to."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import reduce

import numpy as np

from seedstation.arrays import Arrays, Floats, Integers, nest, unnest
from seedstation.methods.kernel_model import KernelModel
from seedstation.methods.spectral.model import Evidence
from seedstation.methods.spectral.views import View, Viewer


class ViewModel:
    device = "CPU"

    def __init__(self, viewers: Sequence[Viewer], kernels: KernelModel) -> None:
        self._viewers = viewers
        self._kernels = kernels

    def scores(self, spectra: Floats) -> Floats:
        return self._kernels.scores(self._views(spectra))

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        views = self._views(spectra)

        def evidence(classes: Integers, rivals: Integers) -> Floats:
            contributions = self._kernels.contributions(views, classes, rivals)
            return reduce(np.add, (self._viewers[view].spread(each) for view, each in contributions.items()))

        return self._kernels.scores(views), evidence

    def arrays(self) -> Arrays:
        views = np.array([astuple(viewer.view) for viewer in self._viewers], dtype=np.float64)
        return {"axis": self._viewers[0].axis, "views": views} | nest("kernels", self._kernels.arrays())

    def _views(self, spectra: Floats) -> dict[int, Floats]:
        return {view: self._viewers[view](spectra) for view in self._kernels.used_views}


def restore(arrays: Arrays) -> ViewModel:
    viewers = [Viewer(View(int(derivative), width), arrays["axis"]) for derivative, width in arrays["views"].tolist()]
    return ViewModel(viewers, KernelModel.restore(unnest("kernels", arrays)))
