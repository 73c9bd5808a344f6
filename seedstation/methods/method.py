"""What every method offers, whether it reads spectra or photos."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from seedstation.arrays import Floats
from seedstation.errors import SeedStationError
from seedstation.files import write_atomically
from seedstation.methods.method_file import MethodFile
from seedstation.methods.results import Result
from seedstation.outputs import check_output
from seedstation.progress import SILENT, Progress
from seedstation.samples import Sample


class Method(ABC):
    """Made from its file alone, so a method just trained and one loaded later are the same."""

    device = "CPU"
    axis: Floats | None = None  # the wavenumbers of a spectral method's results

    def __init__(self, file: MethodFile) -> None:
        self.file = file
        self.card = file.card
        self.sha256 = file.sha256

    def classify(self, samples: Sequence[Sample], progress: Progress = SILENT) -> list[Result]:
        """One result for each sample, in order."""
        if any(sample.kind is not self.card.kind for sample in samples):
            raise SeedStationError(
                f"The method {self.card.name} classifies {self.card.kind} only.", "Choose a method of the right kind."
            )
        return self._classify(samples, progress)

    def save(self, path: Path) -> None:
        check_output(path, "method")
        write_atomically(path, self.file.content)

    @abstractmethod
    def _classify(self, samples: Sequence[Sample], progress: Progress) -> list[Result]: ...

    @abstractmethod
    def reproduces_stored_cases(self) -> bool:
        """Whether this PC gives the answers that the training PC stored."""
