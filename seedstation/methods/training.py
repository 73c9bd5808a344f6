"""Making a method from references of either kind, or only checking their health."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import SILENT, Progress
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.health import Health
from seedstation.methods.method import Method
from seedstation.methods.neural.cuda_fallback import again_on_the_cpu, card_to_blame
from seedstation.methods.options import MODELS, PRESETS, SWITCHES, TrainingOptions
from seedstation.methods.references import kind_of
from seedstation.methods.spectral.standardisation import Residuals


def train(
    samples: Sequence[Sample], options: TrainingOptions, progress: Progress = SILENT, residuals: Residuals | None = None
) -> Method:
    """`residuals` go with references that were converted from another spectrometer.

    Checkpoints stay, for the caller to discard once the method is safely on disk.
    """
    kind = kind_of(samples)
    if options.model not in MODELS[kind]:
        raise SeedStationError("training.unknown_model", model=options.model, kind=kind, models=MODELS[kind])
    check_options(options)
    try:
        method = _train_kind(kind, samples, options, progress, residuals)
    except Exception as error:
        if not card_to_blame(error):
            raise
        from seedstation.methods.library import method_from_bytes

        again = partial(train_to_bytes, samples, options, residuals=residuals)
        method = method_from_bytes(again_on_the_cpu(again, progress, error))
    return method


def _train_kind(
    kind: Kind, samples: Sequence[Sample], options: TrainingOptions, progress: Progress, residuals: Residuals | None
) -> Method:
    if kind is Kind.PHOTOS:
        from seedstation.methods.photo.photo_training import train_photos

        return train_photos(samples, options, progress)

    from seedstation.methods.spectral.spectral_training import train_spectra

    return train_spectra(samples, options, progress, residuals)


def train_to_bytes(
    samples: Sequence[Sample], options: TrainingOptions, progress: Progress, residuals: Residuals | None = None
) -> bytes:
    """The method's file, which unlike the method can leave a child process."""
    return train(samples, options, progress, residuals).file.content


def check_options(options: TrainingOptions) -> None:
    if options.preset and options.preset not in PRESETS.get(options.model, ()):
        raise SeedStationError("training.no_preset", model=options.model, preset=options.preset)
    if missing := options.without.difference(SWITCHES.get(options.model, ())):
        raise SeedStationError("training.no_part", model=options.model, part=min(missing))
    if not 0.001 <= options.error_rate <= 0.25:
        raise SeedStationError("training.error_rate")


def check_references(samples: Sequence[Sample], progress: Progress = SILENT, weights: Path | None = None) -> Health:
    """Raises SeedStationError if no method can be made from them."""
    if samples and samples[0].kind is Kind.PHOTOS:
        from seedstation.methods.photo.photo_training import check_photo_references

        return check_photo_references(samples, progress, weights)

    from seedstation.methods.spectral.reference_spectra import measure_references

    return measure_references(samples, progress).health(TrainingOptions.error_rate)
