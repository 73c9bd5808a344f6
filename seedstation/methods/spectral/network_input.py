"""Spectra as the channels that a network reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Arrays, Floats, nest, unnest
from seedstation.methods.projection import Projection, fit_projection
from seedstation.methods.spectral.views import View, Viewer
from seedstation.spectra.filters import point_spacing
from seedstation.spectra.preprocessing import Snv

USUAL_POINTS = 400  # longer spectra are smoothed and thinned to about this
DERIVATIVES = (0, 1, 2)
SCALINGS = ("standardised", "standardised, leading components damped")


class PlainInput:
    """As published: one channel, the whole spectrum normalised."""

    def __init__(self, axis: Floats) -> None:
        self.axis = axis

    def __call__(self, spectra: Floats) -> Floats:
        return Snv().apply(self.axis, spectra)[:, None].astype(np.float32)

    def spread(self, amounts: Floats) -> Floats:
        return amounts

    def arrays(self) -> Arrays:
        return {"axis": self.axis}


@dataclass(frozen=True, eq=False)
class DerivativeInput:
    """The spectrum and its derivatives, each scaled in two ways so that faint bands count beside strong ones."""

    viewers: Sequence[Viewer]
    projections: Sequence[Sequence[Projection]]  # for each viewer

    @classmethod
    def fit(cls, axis: Floats, spectra: Floats) -> "DerivativeInput":
        viewers = _viewers(axis, point_spacing(axis) * max(1, round(len(axis) / USUAL_POINTS)))
        projections = []
        for viewer in viewers:
            view, nuisances = viewer(spectra).astype(np.float64), viewer.nuisances(spectra)
            projections.append([fit_projection(view, scaling, nuisances) for scaling in SCALINGS])
        return cls(viewers, projections)

    def __call__(self, spectra: Floats) -> Floats:
        views = [viewer(spectra) for viewer in self.viewers]
        channels = [project(view) for view, each in zip(views, self.projections, strict=True) for project in each]
        # A projection gives the whole channel a length of about 1; a network wants that of each point.
        return np.stack(channels, axis=1, dtype=np.float32) * views[0].shape[1] ** 0.5

    def spread(self, amounts: Floats) -> Floats:
        """From the channels' points to the spectrum's."""
        return self.viewers[0].spread(amounts)

    def arrays(self) -> Arrays:
        arrays = {"axis": self.viewers[0].axis, "width": np.array(self.viewers[0].view.width)}
        for view, projections in enumerate(self.projections):
            for scaling, projection in enumerate(projections):
                arrays |= nest(f"{view}/{scaling}", projection.arrays())
        return arrays


NetworkInput = PlainInput | DerivativeInput


def restore_input(arrays: Arrays) -> NetworkInput:
    if "width" not in arrays:
        return PlainInput(arrays["axis"])
    viewers = _viewers(arrays["axis"], float(arrays["width"]))
    projections = [
        [Projection(**unnest(f"{view}/{scaling}", arrays)) for scaling in range(len(SCALINGS))]
        for view in range(len(viewers))
    ]
    return DerivativeInput(viewers, projections)


def _viewers(axis: Floats, width: float) -> list[Viewer]:
    """One width for all, which puts their points at the same wavenumbers."""
    return [Viewer(View(derivative, width), axis) for derivative in DERIVATIVES]
