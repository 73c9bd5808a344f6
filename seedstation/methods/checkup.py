"""The references' health, without training."""

from collections.abc import Sequence
from pathlib import Path

from seedstation.findings import Finding
from seedstation.methods.options import TrainingOptions
from seedstation.progress import SILENT, Progress
from seedstation.samples import Kind, Sample


def check_references(
    samples: Sequence[Sample], progress: Progress = SILENT, weights: Path | None = None
) -> tuple[Finding, ...]:
    """Raises SeedStationError if no method can be made from them."""
    if samples and samples[0].kind is Kind.PHOTOS:
        from seedstation.methods.photo.training import check_photo_references

        return check_photo_references(samples, progress, weights)

    from seedstation.methods.spectral.reference_spectra import measure_references

    return measure_references(samples, progress).all_findings(TrainingOptions.error_rate)
