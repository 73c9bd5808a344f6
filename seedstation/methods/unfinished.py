"""The window's long work on methods: run in a child process, and kept on disk so that no stop loses it."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec

from seedstation.common.child_process import in_child_process
from seedstation.common.errors import SeedStationError
from seedstation.common.files import remove_abandoned, station_home, write_atomically
from seedstation.common.progress import SILENT, Progress
from seedstation.instruments.formats.table_model import ReadOptions
from seedstation.instruments.inputs import Inputs
from seedstation.instruments.intake import Intake, form_samples
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.card import MethodCard
from seedstation.methods.comparison.contenders import Comparison, ComparisonOptions
from seedstation.methods.corrections import Corrections
from seedstation.methods.library import LibraryEntry, load_method, record_test
from seedstation.methods.method import SUFFIX, MethodFile, unpack
from seedstation.methods.neural.checkpoints import discard_checkpoints
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train_to_bytes
from seedstation.methods.upkeep.adjusting import adjusted
from seedstation.methods.upkeep.kept_references import Kept, forget_references, keep_references, kept_references
from seedstation.methods.upkeep.revising import joined_references, options_of, revise
from seedstation.methods.upkeep.testing import MethodTest, try_method
from seedstation.methods.upkeep.transferring import transfer
from seedstation.photos.trays import Sight
from seedstation.spectra.spectrum import Unit


@dataclass(frozen=True, eq=False)
class Revised:
    """A method whose next version is being made."""

    card: MethodCard
    samples: tuple[Sample, ...]  # none if this station does not have its references
    options: TrainingOptions

    @classmethod
    def read(cls, path: Path, progress: Progress) -> "Revised":
        file = unpack(path.read_bytes())
        if kept := kept_references(file.sha256, progress):
            return cls(file.card, kept.samples, kept.options)
        return cls(file.card, (), options_of(load_method(path)))


@dataclass(frozen=True)
class ReferenceChoice:
    """Where the references are, and what the method developer said of them."""

    path: Path
    unit: Unit | None = None
    scans_per_sample: int | None = None
    corrections: Corrections = field(default_factory=Corrections)
    trays: bool = False  # each picture holds many seeds of its class
    tables: ReadOptions | None = None  # None until the table step has been through them
    revises: Path | None = None  # the method that they are added to; it is `path` too if nothing is added

    @classmethod
    def for_revising(
        cls, method: LibraryEntry, path: Path, unit: Unit | None = None, tables: ReadOptions | None = None
    ) -> "ReferenceChoice":
        return cls(path, unit, tables=tables, trays=method.card.takes is Sight.TRAY, revises=method.path)

    def intake(
        self, inputs: Inputs, progress: Progress = SILENT, revised: Revised | None = None
    ) -> tuple[Intake, tuple[Sample, ...]]:
        """Those that stay, and those left out."""
        usual = revised.card.scans_per_sample if revised else 1
        formed = form_samples(inputs.with_unit(self.unit), scans_per_sample=self.scans_per_sample, usual_scans=usual)
        if self.trays and not all(sample.tray for sample in formed.samples):
            formed = reference_seeds(formed, progress)
        samples, copies = joined_references(revised.samples, formed.samples) if revised else (formed.samples, [])
        kept, refused = self.corrections.apply(samples)
        return replace(formed, samples=kept, input_problems=(*formed.input_problems, *copies)), refused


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
    if parent := training.references.revises:
        method = unpack(in_child_process(partial(_revise, parent, samples, options), progress))
    else:
        method = unpack(in_child_process(partial(train_to_bytes, samples, options), progress))
        keep_references(method.sha256, Kept(tuple(samples), options))
    _keep_unsaved(method)
    discard_unfinished_training()
    return method


def transfer_and_keep(
    method: Path, new: Sequence[Sample], old: Sequence[Sample] | None, name: str, progress: Progress
) -> MethodFile:
    made = unpack(in_child_process(partial(_transfer, method, new, old, name), progress))
    _keep_unsaved(made)
    return made


def try_and_record(method: Path, samples: Sequence[Sample], source: str, progress: Progress) -> MethodTest:
    test = in_child_process(partial(_try, method, samples, source), progress)
    record_test(test)
    return test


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


def discard_unsaved_method() -> None:
    if (path := unsaved_method_path()).exists():
        forget_references(hashlib.sha256(path.read_bytes()).hexdigest())
        path.unlink()


def save_at_confidence(method: MethodFile, cut: float, save: Callable[[MethodFile], Path]) -> tuple[MethodFile, Path]:
    """Moving the cut of a method that was saved before makes its next version."""
    path = unsaved_method_path()
    unsaved = path.exists() and path.read_bytes() == method.content
    made = adjusted(method, cut, next_version=not unsaved)
    saved = save(made)
    if unsaved and made is method:
        path.unlink()
    elif unsaved:
        discard_unsaved_method()
    return made, saved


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


def _revise(parent: Path, samples: Sequence[Sample], options: TrainingOptions, progress: Progress) -> bytes:
    return revise(load_method(parent), samples, options, progress).content


def _transfer(
    method: Path, new: Sequence[Sample], old: Sequence[Sample] | None, name: str, progress: Progress
) -> bytes:
    return transfer(load_method(method), new, old, name, progress).content


def _try(method: Path, samples: Sequence[Sample], source: str, progress: Progress) -> MethodTest:
    return try_method(load_method(method), samples, source, progress)


def _keep_unsaved(method: MethodFile) -> None:
    if unsaved_method_path().exists() and unsaved_method_path().read_bytes() != method.content:
        discard_unsaved_method()
    _keep_spare(unsaved_method_path(), method.content)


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
