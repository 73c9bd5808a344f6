"""The window's trainings and comparisons: run in a child process, and kept on disk so that no stop loses them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from seedstation.common.child_process import in_child_process
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.files import remove_abandoned, station_home, write_atomically
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.formats.table_model import ReadOptions
from seedstation.instruments.inputs import Inputs
from seedstation.instruments.intake import Intake, form_samples
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.comparison.contenders import Comparison, ComparisonOptions
from seedstation.methods.method import SUFFIX, MethodFile, unpack
from seedstation.methods.neural.checkpoints import discard_checkpoints
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train_to_bytes
from seedstation.spectra.spectrum import Unit


@dataclass(frozen=True)
class ReferenceChoice:
    """Where the references are, and what the method developer said of them."""

    path: Path
    unit: Unit | None = None
    scans_per_sample: int | None = None
    left_out: frozenset[str] = frozenset()
    trays: bool = False  # each picture holds many seeds of its class
    tables: ReadOptions | None = None  # None until the table step has been through them

    def intake(self, inputs: Inputs, progress: Progress = SILENT) -> tuple[Intake, tuple[Sample, ...]]:
        """Those that stay, and those left out. Training refuses the latter, and so the method's report names them."""
        formed = form_samples(inputs.with_unit(self.unit), scans_per_sample=self.scans_per_sample)
        if self.trays:
            formed = reference_seeds(formed, progress)
        refused = tuple(
            replace(
                sample,
                findings=(
                    Finding(
                        "left out", Severity.FAILURE, Message("references.left_out_by_choice"), subject=sample.name
                    ),
                ),
            )
            for sample in formed.samples
            if sample.name in self.left_out
        )
        return replace(
            formed, samples=tuple(each for each in formed.samples if each.name not in self.left_out)
        ), refused


@dataclass(frozen=True)
class Training:
    references: ReferenceChoice
    options: TrainingOptions


def train_resumably(training: Training, samples: Sequence[Sample], progress: Progress) -> MethodFile:
    """The same training, started again, carries on from its networks' checkpoints.

    Only the method's file comes back: making its networks ready to run would stall the window.
    """
    write_atomically(_note_path(), msgspec.json.encode(training, enc_hook=str))
    options = replace(training.options, checkpoints=_folder())
    method = unpack(in_child_process(partial(train_to_bytes, samples, options), progress))
    _keep_spare(unsaved_method_path(), method.content)
    discard_unfinished_training()
    return method


def unfinished_training() -> Training | None:
    try:
        return msgspec.json.decode(_note_path().read_bytes(), type=Training, dec_hook=lambda _, text: Path(text))
    except (OSError, msgspec.DecodeError):
        return None


def discard_unfinished_training() -> None:
    _note_path().unlink(missing_ok=True)
    discard_checkpoints(_folder())
    remove_abandoned(_folder())


def unsaved_method_path() -> Path:
    """The method trained last lies here until it is saved."""
    return _folder() / f"unsaved{SUFFIX}"


def forget_if_unsaved(method: MethodFile) -> None:
    """For when the method has been saved."""
    path = unsaved_method_path()
    if path.exists() and path.read_bytes() == method.content:
        path.unlink()


def compare_and_keep(samples: Sequence[Sample], options: ComparisonOptions, progress: Progress) -> Comparison:
    comparison = in_child_process(partial(_compare, samples, options), progress)
    _keep_spare(unsaved_comparison_path(), msgspec.msgpack.encode(comparison))
    return comparison


def unsaved_comparison_path() -> Path:
    return _folder() / "unsaved.comparison"


def unsaved_comparison() -> Comparison:
    try:
        return msgspec.msgpack.decode(unsaved_comparison_path().read_bytes(), type=Comparison)
    except msgspec.DecodeError as error:
        raise SeedStationError("comparison.last_unreadable") from error


def _compare(samples: Sequence[Sample], options: ComparisonOptions, progress: Progress) -> Comparison:
    from seedstation.methods.comparison.comparing import compare  # only the child needs its libraries

    return compare(samples, options, progress)


def _keep_spare(path: Path, content: bytes) -> None:
    """A full disk must not cost the result, which can still be saved elsewhere."""
    try:
        write_atomically(path, content)
    except SeedStationError as error:
        logging.getLogger(__name__).warning("No spare copy was kept: %s", error)


def _folder() -> Path:
    return station_home() / "training"


def _note_path() -> Path:
    return _folder() / "unfinished.json"
