"""The one way into a lot: `prepare` forms the samples and saves nothing, and `commit` classifies and saves them."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.files import station_home
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.bench_scans import UsualSeed, set_aside
from seedstation.instruments.duplicates import Originals, is_duplicate, refused
from seedstation.instruments.formats.details import scanned_at
from seedstation.instruments.formats.table_model import NO_OPTIONS, ReadOptions
from seedstation.instruments.grouping import GROUPING, Names
from seedstation.instruments.inputs import Inputs
from seedstation.instruments.intake import (
    Intake,
    form_one_sample,
    form_samples,
    renamed,
    settled,
    under_free_name,
    with_scans,
)
from seedstation.instruments.reading import open_source, read_spectra
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.method import Method
from seedstation.methods.results import Result, Verdict
from seedstation.photos.trays import Sight
from seedstation.sessions import trail
from seedstation.sessions.counted_elsewhere import in_register, in_session, is_reference, references_of
from seedstation.sessions.folder_claims import claim_folders
from seedstation.sessions.lot_trays import checked_pictures, seeds_for_lot
from seedstation.sessions.records import Change, Lot, SampleRecord, SessionState
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session


@dataclass(frozen=True)
class ImportOptions:
    """What someone has said about the files."""

    scans_per_sample: int | None = None
    again: bool = False  # samples named like the lot's are those seeds measured again
    as_sample: str = ""  # all the files are this sample measured again, whatever their names


@dataclass(frozen=True, eq=False)
class Prepared:
    """Samples that wait to be committed. Their `intake` may be corrected meanwhile."""

    lot: Lot  # as it was then
    method: Method
    intake: Intake
    whole_set: int  # of scans
    again: Mapping[str, str]  # by casefolded name: which of the lot's samples a sample of that name is measured again


def prepare(
    state: SessionState, lot_id: str, method: Method, inputs: Inputs, options: ImportOptions | None = None
) -> Prepared:
    """Reads no input file, so the window calls it again when the unit or the number of scans is changed."""
    lot, options = state.find_lot(lot_id) or Lot(lot_id), options or ImportOptions()
    whole_set = options.scans_per_sample or usual_scans(lot, method)
    if options.as_sample:
        name = lot.record(options.as_sample).name
        intake = form_one_sample(inputs, name, originals_for(state, lot, method))
        return Prepared(lot, method, intake, whole_set, {name.casefold(): name})
    names = names_in(lot)
    rejected = {name for name, record in lot.records.items() if record.summary.verdict is Verdict.REJECTED}
    again = {key: name for key, name in names.items() if options.again or name in rejected}
    inputs, aside = set_aside(inputs, usual_seed(method))
    intake = form_samples(
        inputs,
        aside=aside,
        scans_per_sample=whole_set if options.again else options.scans_per_sample,
        usual_scans=whole_set,
        originals=originals_for(state, lot, method),
        taken=names.keys() - again.keys(),
    )
    return Prepared(lot, method, intake, whole_set, again)


def with_trays_checked(prepared: Prepared, progress: Progress = SILENT) -> Prepared:
    """With the seeds found in each picture, to be shown and corrected. `commit` does it where nobody has."""
    if prepared.method.card.takes is not Sight.TRAY:
        return prepared
    pictures = checked_pictures(prepared.lot, prepared.intake.samples, prepared.again, progress)
    return replace(prepared, intake=replace(prepared.intake, samples=pictures))


def commit(session: Session, prepared: Prepared, progress: Progress = SILENT) -> list[Result]:
    """One result for each sample, or each seed of a tray, saved all or none. Adds the lot if it is new."""
    lot, method = session.state.find_lot(prepared.lot.id) or prepared.lot, prepared.method
    session.check_method(lot.id, method)
    if prepared.intake.unclear:
        raise SeedStationError("grouping.nothing_counted", problem=prepared.intake.unclear)
    for kind, scan in prepared.intake.checks:
        if all((each.name, each.stored_scan.file.sha256) != (scan.name, scan.source.sha256) for each in lot.checks):
            # One that came with an old folder says nothing of the instrument today, nor does the example's.
            old = (scanned := scanned_at(scan.spectrum.details)) is not None and scanned.date() != trail.now().date()
            session.add_check(lot.id, kind, scan, lot_only=old or method.card.simulated)
    samples, changes, unread = [], {}, prepared.intake.unread
    waiting, again = _brought_up_to_date(prepared, lot), prepared.again
    if method.card.takes is Sight.TRAY:
        waiting, again = seeds_for_lot(lot, waiting, again, progress.part(0, 0.1))
        progress = progress.part(0.1, 1)
    for sample in waiting:
        if (name := again.get(sample.name.casefold())) and not is_duplicate(sample):
            sample, changes[name] = measured_again(lot.record(name), sample, prepared.whole_set)
        samples.append(sample)
    claim_folders(session, lot.id, samples)
    if not (samples or unread):
        return []
    results = method.classify(samples, progress.part(0, 0.8))
    for at, result in enumerate(results):
        if is_reference(result, method):
            samples[at] = refused(samples[at], Message("elsewhere.reference"))
            results[at] = Result.rejected(result.sample, samples[at].findings)
    session.add_results(lot.id, method, samples, results, again=changes, unread=unread, progress=progress.part(0.8, 1))
    return results


def measured_again(record: SampleRecord, new: Sample, whole_set: int) -> tuple[Sample, Change]:
    """A photo or a whole set of scans replaces the old measurement. Fewer scans are added, if any old one is usable."""
    new = renamed(new, record.name)
    if new.photo:
        return new, Change.REPLACEMENT
    if unconfirmed := [scan.name for scan in new.scans if not scan.spectrum.unit.known]:
        raise SeedStationError("intake.unit_unconfirmed", scan=unconfirmed[0])
    fresh = [scan for scan in new.scans if not is_duplicate(scan)]
    if len(fresh) >= whole_set or not record.summary.accepted_scans:
        return with_scans(new, fresh, whole_set), Change.REPLACEMENT
    old = record.sample
    scans = [*old.scans, *fresh]
    sample = with_scans(old, scans, max(whole_set, len(scans)))
    told = Message("grouping.classified_again", scans=[scan.name for scan in fresh])
    return replace(
        sample, findings=(*sample.findings, Finding(GROUPING, Severity.WARNING, told, old.name))
    ), Change.ADDED


def usual_scans(lot: Lot | None, method: Method) -> int:
    """What most of the lot's samples came with; at first, the method's number."""
    records = lot.records.values() if lot else ()
    counts = Counter(len(record.versions[0].stored_sample.scans) for record in records)
    usual = method.card.scans_per_sample
    # One or two samples that came short of scans set no custom.
    counts[usual] += 2 * all(count < usual for count in counts)
    return max(counts, key=lambda count: (counts[count], count)) or 1


def usual_seed(method: Method) -> UsualSeed | None:
    if method.axis is None or (cases := method.file.arrays.get("cases/spectra")) is None:
        return None
    return UsualSeed(method.axis, cases.mean(axis=0))


def originals_for(state: SessionState, lot: Lot, method: Method, *, on_disk: bool = False) -> Originals:
    """All that the lot must not take in: what it has ever held, and what is counted elsewhere."""
    elsewhere = [*references_of(method), in_session(state, lot)]
    if not method.card.simulated:
        with suppress(SeedStationError):  # a register out of order stops issuing, which checks again, and not measuring
            elsewhere.append(in_register(Register(station_home()), lot))
    return Originals(lot.ever_held(), elsewhere, on_disk=on_disk)


def names_in(lot: Lot) -> dict[str, str]:
    """Each sample by its casefolded name, and by its former names, which its files still bear."""
    former = {old.casefold(): name for name, record in lot.records.items() for old in record.former_names}
    return former | {name.casefold(): name for name in lot.records}


def same_samples(before: Lot, after: Lot) -> bool:
    """Whether nothing was measured or renamed in between."""

    def versions(lot: Lot) -> dict[str, int]:
        return {name: len(record.earlier) for name, record in lot.records.items()}

    return before.revision == after.revision or versions(before) == versions(after)


def _brought_up_to_date(prepared: Prepared, lot: Lot) -> list[Sample]:
    """A watched folder may have added to the lot while the samples waited."""
    if same_samples(prepared.lot, lot):
        return list(prepared.intake.samples)
    originals, names = Originals(lot.ever_held()), Names(names_in(lot).keys() - prepared.again.keys())
    return [
        under_free_name(each if is_duplicate(each) else settled(originals.admit(each)), names)
        for each in prepared.intake.samples
    ]


def read_check_scan(path: Path, options: ReadOptions = NO_OPTIONS) -> Scan:
    """The one scan in a blank's or a polystyrene film's file."""
    source = open_source(path)
    spectrum, *others = read_spectra(source, options)
    if others:
        raise SeedStationError("intake.several_spectra", file=source.name, count=len(others) + 1)
    return Scan(spectrum.name, source, 0, spectrum)
