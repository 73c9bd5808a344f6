"""ECA-DenseNet as a model for spectra. Once trained, it runs without torch."""

from collections.abc import Iterator

import numpy as np

from seedstation.arrays import Arrays, Floats, Integers, nest, spaced_rows, unnest
from seedstation.methods.neural.runtime import Runner
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.model import Evidence, Fit, TrainingSet
from seedstation.methods.spectral.network_input import restore_input
from seedstation.progress import Progress
from seedstation.threads import in_threads

BATCH = 16  # attention's memory grows with the batch
STORED_CASES = 3
MOST_FOR_USUAL_MAP = 256


class NetworkModel:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._input = restore_input(unnest("input", arrays))
        self._runner = Runner(arrays["graph"].tobytes(), arrays["cases"], threads=1)
        self.device = self._runner.device

    def scores(self, spectra: Floats) -> Floats:
        return np.concatenate([outputs[0] for outputs in self._run(spectra)])

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        """The network's score is a sum over points. What each usually adds is no evidence, and is taken off."""
        scores, maps = map(np.concatenate, zip(*self._run(spectra), strict=True))
        unusual, each = maps - self._arrays["usual_map"], np.arange(len(maps))

        def evidence(classes: Integers, rivals: Integers) -> Floats:
            return self._input.spread(unusual[each, classes] - unusual[each, rivals])

        return scores, evidence

    def mean_map(self, spectra: Floats) -> Floats:
        sums = [maps.sum(axis=0) for _, maps in self._run(spectra)]
        return np.asarray(np.sum(sums, axis=0) / len(spectra))

    def arrays(self) -> Arrays:
        return self._arrays

    def _run(self, spectra: Floats) -> Iterator[list[Floats]]:
        """A batch to each core: the layers are too small for sharing one batch to pay."""
        batches = (self._input(spectra[start : start + BATCH]) for start in range(0, len(spectra), BATCH))
        return in_threads(self._runner, batches)


def learn(data: TrainingSet, options: TrainingOptions, progress: Progress) -> Fit:
    from seedstation.methods.spectral.network_training import train_on_spectra

    trained = train_on_spectra(data, options, progress)
    arrays = nest("input", trained.input.arrays()) | {
        "graph": np.frombuffer(trained.graph(), dtype=np.uint8),
        "cases": trained.input(_spaced(data.spectra, STORED_CASES)),
    }
    usual_map = NetworkModel(arrays).mean_map(_spaced(data.spectra, MOST_FOR_USUAL_MAP))
    return Fit(NetworkModel(arrays | {"usual_map": usual_map}), trained.description)


def restore(arrays: Arrays) -> NetworkModel:
    return NetworkModel(arrays)


def _spaced(spectra: Floats, most: int) -> Floats:
    return spectra[spaced_rows(len(spectra), most)]
