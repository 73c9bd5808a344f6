"""The default model for spectra: kernel ridge models on many views, chosen and blended by validation."""

from seedstation.methods.kernels import fit_kernels
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.model import Fit, TrainingSet
from seedstation.methods.spectral.view_model import ViewModel
from seedstation.methods.spectral.views import Viewer, standard_views
from seedstation.progress import Progress


def learn(data: TrainingSet, options: TrainingOptions, progress: Progress) -> Fit:
    viewers = [Viewer(view, data.axis) for view in standard_views(data.axis)]
    views = {viewer.view.describe(): viewer(data.spectra) for viewer in viewers}
    nuisances = [viewer.nuisances(data.spectra) for viewer in viewers]
    fit = fit_kernels(
        views, data.labels, data.groups, data.class_count, options.seed, progress, nuisances=nuisances, banded=True
    )
    chosen = sum(trial.weight > 0 for trial in fit.trials)
    description = f"Blend of {chosen} kernel ridge models, chosen from {len(fit.trials)} by grouped validation"
    return Fit(ViewModel(viewers, fit.model), description, fit.trials)
