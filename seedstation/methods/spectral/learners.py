"""The models for spectra by name."""

from seedstation.arrays import Arrays, Floats
from seedstation.methods.neural.driver import cuda_present
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral import classical, committee, ensemble, network, view_model
from seedstation.methods.spectral.model import Fit, Learner, Model, TrainingSet
from seedstation.progress import Progress
from seedstation.spectra.preprocessing import PAPER_STEPS, Exclude, Step

NETWORK = "eca-densenet"


def learner(model: str) -> Learner:
    learners = {"pls-da": classical.learn_pls_da, "svm": classical.learn_svm, NETWORK: network.learn}
    return _learn_auto if model == "auto" else learners[model]


def trains_network(options: TrainingOptions) -> bool:
    return options.model == NETWORK or (options.model == "auto" and (options.thorough or cuda_present()))


def restore(arrays: Arrays) -> Model:
    if "weights" in arrays:
        return committee.restore(arrays, restore)
    return network.restore(arrays) if "graph" in arrays else view_model.restore(arrays)


def _learn_auto(data: TrainingSet, options: TrainingOptions, progress: Progress) -> Fit:
    if trains_network(options):
        return committee.learn([ensemble.learn, network.learn], data, options, progress)
    return ensemble.learn(data, options, progress)


def default_steps(model: str, axis: Floats) -> tuple[Step, ...]:
    """The air's CO2 is left out. The other models do their own smoothing."""
    carbon_dioxide = Exclude()
    inside = (axis >= carbon_dioxide.low) & (axis <= carbon_dioxide.high)
    return ((carbon_dioxide,) if 0 < inside.mean() < 0.5 else ()) + (PAPER_STEPS if model == NETWORK else ())
