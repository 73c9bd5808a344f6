"""What stands in the way of a lot's result, and what else its buyer must be told."""

from collections import Counter
from collections.abc import Callable

from seedstation.common.wording import Message
from seedstation.methods.card import Instrument
from seedstation.methods.lot_fit import instrument_difference, species_difference, strangeness
from seedstation.methods.results import Verdict
from seedstation.sessions.records import Change, CheckKind, InstrumentCheck, Lot, MethodRecord, SampleRecord
from seedstation.spectra.spectrum import point_spacing


def misfits(lot: Lot) -> tuple[Message, ...]:
    """Why the lot is not what its method was made for; none if it is."""
    counted = [record for record in lot.records.values() if not record.exclusion]
    if lot.method is None or not counted:
        return ()
    made_for = _instruments_of(lot.method)
    used = dict.fromkeys(instrument for record in counted for instrument in record.instruments)
    found = [instrument_difference(each, made_for) for each in used]
    found.append(species_difference(lot.details.species, lot.method.card))
    if strangeness(lot.method.performance, [record.summary for record in counted]) > 1:
        found.append(Message("fit.strangers"))
    return tuple(dict.fromkeys(filter(None, found)))


def _instruments_of(method: MethodRecord) -> tuple[Instrument, ...]:
    """Format 1 states none, but its axis still gives the spacing."""
    if method.card.instruments or (axis := method.axis) is None:
        return method.card.instruments
    return (Instrument(point_spacing=float(f"{point_spacing(axis):.3g}")),)


def failed_checks(lot: Lot) -> tuple[Message, ...]:
    """Those that counted samples were measured under, and any that no later check has made good."""
    linked = [check for record in lot.records.values() if not record.exclusion for check in record.checks.values()]
    latest = {check.kind: check for check in lot.standing_checks}
    return tuple(_told(check) for check in dict.fromkeys([*linked, *latest.values()]) if check.failed)


def _told(check: InstrumentCheck) -> Message:
    problems = [finding.message for finding in check.findings if finding.failed][:1]
    if check.kind is CheckKind.BLANK:
        return Message("disclosure.failed_blank", day=check.when.date(), problems=problems)
    if check.kind is CheckKind.CONTROL:
        return Message("disclosure.failed_control", day=check.when.date())
    return Message("disclosure.failed_scale", day=check.when.date(), problems=problems)


def disclosures(lot: Lot) -> tuple[Message, ...]:
    records = list(lot.records.values())
    found = []
    if lot.unread:
        found.append(Message("disclosure.unread", count=len(lot.unread), names=[each.name for each in lot.unread]))
    if lot.removed_outlines:
        found.append(Message("seeds.removed_outlines", count=lot.removed_outlines))
    made_good = sum(check.failed for check in lot.standing_checks) - len(failed_checks(lot))
    if made_good > 0:
        found.append(Message("disclosure.checks_repeated", count=made_good))
    found += [
        Message("disclosure.check_withdrawn", kind=check.kind, by=check.withdrawal.by, reason=check.withdrawal.reason)
        for check in lot.checks
        if check.withdrawal and check.failed
    ]
    if lot.planned_seeds and records and (counted := sum(not each.exclusion for each in records)) != lot.planned_seeds:
        found.append(Message("disclosure.not_as_planned", planned=lot.planned_seeds, count=counted))
    if earlier := [each for each in lot.earlier_specifications if each != lot.specification or lot.higher_grades]:
        changed, late = Message("disclosure.specification_changed"), Message("disclosure.specification_late")
        found.append(changed if any(earlier) else late)
    return (*found, *_changes(records))


def _changes(records: list[SampleRecord]) -> list[Message]:
    """What was done to samples once their answers were known, and what those answers were."""

    def tally(answer_before: Callable[[SampleRecord], SampleRecord | None]) -> tuple[int, list[Message]]:
        before = [old for record in records if (old := answer_before(record))]
        answers = Counter(
            old.summary.class_name or Message("result.verdict", verdict=old.summary.verdict) for old in before
        )
        return len(before), [Message("disclosure.answers", count=count, answer=name) for name, count in answers.items()]

    def measured_again(record: SampleRecord) -> SampleRecord | None:
        earlier = record.before_measured_again
        return next(
            (old for old in earlier if old.summary.verdict is not Verdict.REJECTED), earlier[0] if earlier else None
        )

    def class_lost(record: SampleRecord) -> SampleRecord | None:
        by_others = (old for old in record.earlier if old.method.sha256 != record.method.sha256)
        return next((old for old in by_others if old.summary.class_name not in (None, record.summary.class_name)), None)

    found = []
    count, answers = tally(measured_again)
    if count:
        found.append(Message("disclosure.measured_again", count=count, answers=answers))
    count, answers = tally(lambda record: record if record.override and not record.exclusion else None)
    if count:
        classes = list(dict.fromkeys(record.class_name for record in records if record.override and record.class_name))
        found.append(Message("disclosure.overridden", count=count, answers=answers, classes=classes))
    count, answers = tally(lambda record: record if record.exclusion else None)
    if count:
        found.append(Message("disclosure.excluded", count=count, answers=answers))
    if any(version.change is Change.RECLASSIFIED for record in records for version in record.versions):
        names = dict.fromkeys(old.method.card.name for record in records for old in record.earlier)
        found.append(Message("disclosure.reclassified", methods=list(names)))
        count, answers = tally(class_lost)
        if count:
            found.append(Message("disclosure.classes_lost", count=count, answers=answers))
    return found
