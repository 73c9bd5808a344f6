"""Making a method from references of either kind, or only checking their health."""

from collections.abc import Callable, Sequence
from pathlib import Path

from seedstation.common.errors import Finding, SeedStationError
from seedstation.common.progress import SILENT, Progress
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.method import Method
from seedstation.methods.neural.checkpoints import discard_checkpoints
from seedstation.methods.options import MODELS, PRESETS, SWITCHES, TrainingOptions
from seedstation.methods.references import kind_of


def train(samples: Sequence[Sample], options: TrainingOptions, progress: Progress = SILENT) -> Method:
    kind = kind_of(samples)
    if options.model not in MODELS[kind]:
        raise SeedStationError("training.unknown_model", model=options.model, kind=kind, models=MODELS[kind])
    check_options(options)
    method = _trainer(kind)(samples, options, progress)
    if options.checkpoints:
        discard_checkpoints(options.checkpoints)
    return method


def train_to_bytes(samples: Sequence[Sample], options: TrainingOptions, progress: Progress) -> bytes:
    """The method's file, which unlike the method can leave a child process."""
    return train(samples, options, progress).file.content


def _trainer(kind: Kind) -> Callable[[Sequence[Sample], TrainingOptions, Progress], Method]:
    if kind is Kind.PHOTOS:
        from seedstation.methods.photo.photo_training import train_photos

        return train_photos

    from seedstation.methods.spectral.spectral_training import train_spectra

    return train_spectra


def check_options(options: TrainingOptions) -> None:
    if options.preset and options.preset not in PRESETS.get(options.model, ()):
        raise SeedStationError("training.no_preset", model=options.model, preset=options.preset)
    if missing := options.without.difference(SWITCHES.get(options.model, ())):
        raise SeedStationError("training.no_part", model=options.model, part=min(missing))
    if not 0.001 <= options.error_rate <= 0.25:
        raise SeedStationError("training.error_rate")


def check_references(
    samples: Sequence[Sample], progress: Progress = SILENT, weights: Path | None = None
) -> tuple[Finding, ...]:
    """Raises SeedStationError if no method can be made from them."""
    if samples and samples[0].kind is Kind.PHOTOS:
        from seedstation.methods.photo.photo_training import check_photo_references

        return check_photo_references(samples, progress, weights)

    from seedstation.methods.spectral.reference_spectra import measure_references

    return measure_references(samples, progress).all_findings(TrainingOptions.error_rate)
