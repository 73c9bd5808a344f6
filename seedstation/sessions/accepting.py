"""Classifying and saving samples that a person has looked at first."""

from collections.abc import Sequence

from seedstation.errors import SeedStationError
from seedstation.instruments.corrections import add_scans
from seedstation.instruments.duplicates import Originals, is_duplicate
from seedstation.instruments.intake import renamed, settled
from seedstation.methods.method import Method
from seedstation.progress import SILENT, Progress
from seedstation.samples import Sample
from seedstation.sessions.importing import known_samples
from seedstation.sessions.records import Lot
from seedstation.sessions.session import Session


def add_reviewed(
    session: Session, seen: Lot, method: Method, samples: Sequence[Sample], progress: Progress = SILENT
) -> None:
    """`seen` is the lot as it was when the samples were formed. A watched folder may have added to it since."""
    lot = session.state.lot(seen.id)
    if lot.records is not seen.records:
        originals = Originals(known_samples(lot))
        samples = [each if is_duplicate(each) else settled(originals.admit(each)) for each in samples]
    results = method.classify(samples, progress.part(0, 0.8))
    session.add_results(lot.id, method, samples, results, progress=progress.part(0.8, 1))


def measure_again(session: Session, lot_id: str, method: Method, name: str, new: Sequence[Sample]) -> None:
    """New scans join the sample's earlier ones; a new photo takes the place of the old, which stays on record."""
    lot = session.state.lot(lot_id)
    sample, known = lot.record(name).sample, known_samples(lot)
    if sample.photo is None:
        again = add_scans(sample, [scan for each in new for scan in each.scans], known)
        fresh: Sequence = again.scans[len(sample.scans) :]
    elif len(new) == 1:
        again = renamed(Originals(known).admit(new[0]), name)
        fresh = [again]
    else:
        raise SeedStationError(f"{name} is one photo.", "Choose one file.")
    if all(map(is_duplicate, fresh)):
        raise SeedStationError("The lot already holds what you chose.", f"Choose the new measurement of {name}.")
    session.add_results(lot.id, method, [again], method.classify([again]), again=True)
