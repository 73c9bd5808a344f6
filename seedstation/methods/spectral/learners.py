"""The models for spectra by name. Each is imported only when it is used, since a network needs torch."""

from seedstation.arrays import Arrays, Floats
from seedstation.methods.spectral import classical, ensemble, view_model
from seedstation.methods.spectral.model import Learner, Model
from seedstation.spectra.preprocessing import PAPER_STEPS, Exclude, Step

NETWORK = "eca-densenet"


def learner(model: str) -> Learner:
    if model == NETWORK:
        from seedstation.methods.spectral import network

        return network.learn
    return {"auto": ensemble.learn, "pls-da": classical.learn_pls_da, "svm": classical.learn_svm}[model]


def restore(model: str, arrays: Arrays) -> Model:
    if model == NETWORK:
        from seedstation.methods.spectral import network

        return network.restore(arrays)
    return view_model.restore(arrays)


def default_steps(model: str, axis: Floats) -> tuple[Step, ...]:
    """The air's CO2 is left out. The other models do their own smoothing."""
    carbon_dioxide = Exclude()
    inside = (axis >= carbon_dioxide.low) & (axis <= carbon_dioxide.high)
    return ((carbon_dioxide,) if 0 < inside.mean() < 0.5 else ()) + (PAPER_STEPS if model == NETWORK else ())
