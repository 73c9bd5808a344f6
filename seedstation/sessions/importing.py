"""What import needs to know of a lot."""

from dataclasses import replace
from pathlib import Path

from seedstation.errors import SeedStationError
from seedstation.instruments.reading import open_source, read_spectra
from seedstation.methods.results import Verdict
from seedstation.samples import Sample, Scan
from seedstation.sessions.records import Lot
from seedstation.spectra.spectrum import Unit


def known_samples(lot: Lot | None, *, again: bool = False) -> list[Sample]:
    """All that the lot has ever held, so that none of it is taken in twice.

    A rejected sample leaves its name free, for when the seed is measured again. With `again`, every sample does.
    A renamed sample's former names stay taken, since its files still bear them.
    """
    records = lot.records if lot else {}
    known = [Sample(name) for record in records.values() for name in record.former_names if name not in records]
    for record in records.values():
        free = again or record.summary.verdict is Verdict.REJECTED
        known.append(replace(record.sample, name="") if free else record.sample)
        known += [replace(old.sample, name="") for old in record.earlier]
    return known


def read_check_scan(path: Path, unit: Unit | None = None) -> Scan:
    """The one scan in a blank's or a polystyrene film's file. `unit` is for a file that does not state its own."""
    source = open_source(path)
    spectrum, *others = read_spectra(source)
    if others:
        raise SeedStationError(f"{source.name} holds {len(others) + 1} spectra.", "Choose a file with one.")
    if unit and not spectrum.unit.known:
        spectrum = replace(spectrum, unit=unit)
    return Scan(spectrum.name, source, 0, spectrum)
