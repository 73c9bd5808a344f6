"""The example: simulated instrument files, taken through import, training, a session and a certificate."""

import shutil
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from seedstation.arrays import Floats
from seedstation.certificates.issuing import issue
from seedstation.errors import SeedStationError
from seedstation.example import tea_seeds
from seedstation.instruments.formats import details
from seedstation.instruments.formats.perkinelmer_sp_writer import write_sp
from seedstation.instruments.intake import gather_references, gather_samples
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train
from seedstation.progress import SILENT, Progress
from seedstation.sessions.details import LotDetails, Specification
from seedstation.sessions.session import Session
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum, Unit

SCANS = 3
REFERENCES_A_CLASS = 90
LOT_ID = "EXAMPLE-1"
LOT = {"dry healthy": 50, "soaked healthy": 6, "dry mouldy": 1, "soaked mouldy": 1}
SPECIFICATION = Specification(("dry mouldy", "soaked mouldy"), 0.25)
OPTIONS = TrainingOptions(name="Tea seeds", subject="Ground tea seeds in KBr pellets")


@dataclass(frozen=True)
class Example:
    references: Path
    lot: Path
    method: Path
    session: Path
    certificate: Path

    @classmethod
    def within(cls, folder: Path) -> "Example":
        names = ("references", "lot", "tea-seeds.method", "example.seedsession", "certificate.pdf")
        return cls(*(folder / name for name in names))


def make_example(folder: Path, progress: Progress = SILENT, references_a_class: int = REFERENCES_A_CLASS) -> Example:
    """Replaces nothing. An example that is cancelled or fails is taken away, so that it can simply be made again."""
    example = Example.within(folder)
    if taken := [path for path in vars(example).values() if path.exists()]:
        raise SeedStationError(f"{taken[0]} exists already.", "Choose another folder for the example.")
    try:
        _make(example, references_a_class, progress)
    except BaseException:
        for made in (example.references, example.lot):
            shutil.rmtree(made, ignore_errors=True)
        for made in (example.method, example.session, example.certificate):
            made.unlink(missing_ok=True)
        raise
    return example


def _make(example: Example, references_a_class: int, progress: Progress) -> None:
    random = np.random.default_rng(0)
    _write_references(example.references, references_a_class, random, progress.part(0, 0.1))
    _write_lot(example.lot, random)

    references = gather_references(example.references, scans_per_sample=SCANS, progress=progress.part(0.1, 0.15))
    method = train(references.samples, OPTIONS, progress.part(0.15, 0.85))
    method.save(example.method)

    samples = gather_samples([example.lot], scans_per_sample=SCANS).samples
    with Session(example.session, create=True) as session:
        session.add_results(LOT_ID, method, samples, method.classify(samples, progress.part(0.85, 0.9)))
        about = LotDetails(customer="Example customer", species="Camellia sinensis (tea)", received_on=date.today())
        session.describe_lots({LOT_ID: about})
        session.set_specification(LOT_ID, SPECIFICATION)
        issue(session, LOT_ID, out=example.certificate, approved_by="Example approver", progress=progress.part(0.9, 1))


def _write_references(folder: Path, count: int, random: np.random.Generator, progress: Progress) -> None:
    for number in range(count):
        progress.report(number / count, "Simulating references")
        measured = datetime.now() - timedelta(days=(count - number) // 10 + 1)
        for name in tea_seeds.CLASSES:
            scans = tea_seeds.pellet_scans(tea_seeds.seed(name, random), SCANS, random)
            _write_scans(folder / name, f"{name} {number + 1:02d}", scans, measured)


def _write_lot(folder: Path, random: np.random.Generator) -> None:
    """Besides its seeds, the lot holds a scrap of plastic and a pellet pressed far too thick."""
    seeds = [(tea_seeds.seed(name, random), 1.0) for name, count in LOT.items() for _ in range(count)]
    seeds += [(tea_seeds.material(tea_seeds.POLYETHYLENE, random), 1.0), (tea_seeds.seed("dry healthy", random), 12.0)]
    for number, at in enumerate(random.permutation(len(seeds)), 1):
        absorbance, thickness = seeds[at]
        scans = tea_seeds.pellet_scans(absorbance, SCANS, random, thickness)
        _write_scans(folder, f"seed{number:02d}", scans, datetime.now())


def _write_scans(folder: Path, sample: str, scans: Floats, measured: datetime) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    stated = {
        details.DESCRIPTION: SIMULATED_MARK,
        details.INSTRUMENT: "Simulated spectrometer",
        details.TIME: measured.isoformat(timespec="seconds"),
    }
    for number, values in enumerate(scans, 1):
        spectrum = Spectrum(f"{sample}_{number}", tea_seeds.AXIS, values, Unit.PERCENT_TRANSMITTANCE, stated)
        (folder / f"{spectrum.name}.sp").write_bytes(write_sp(spectrum))
