"""What a lot may not count: its method's references, and seeds that another lot counts."""

from collections.abc import Sequence
from functools import lru_cache, partial

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.duplicates import Elsewhere, spoken_for
from seedstation.instruments.fingerprints import FingerprintIndex, readings_of
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.sessions.records import Lot, SessionState
from seedstation.sessions.register import Register

SAME_AS_A_REFERENCE = 0.01  # of the distance limit


def references_of(method: Method) -> list[Elsewhere]:
    fingerprints = method.reference_fingerprints
    return [Elsewhere(fingerprints, lambda _: Message("elsewhere.reference"))] if fingerprints else []


def is_reference(result: Result, method: Method) -> bool:
    """For a method of format 1, which has no fingerprints but does keep each reference's place."""
    nearest = result.nearest_reference
    return nearest is not None and nearest < SAME_AS_A_REFERENCE and method.reference_fingerprints is None


def in_session(state: SessionState, other_than: Lot) -> Elsewhere:
    fingerprints = FingerprintIndex(
        reading.fingerprint._replace(owner=lot.id)
        for lot in state.lots.values()
        if lot.id != other_than.id
        for sample in lot.ever_held(but_excluded=True)
        for reading in readings_of(sample)
    )
    return Elsewhere(fingerprints, lambda lot_id: Message("elsewhere.in_session", lot=lot_id))


def in_register(register: Register, other_than: Lot) -> Elsewhere:
    def refusal(owner: str) -> Message:
        number, _, lot_id = owner.partition(" ")
        return Message("elsewhere.certified", number=number, lot=lot_id)

    return Elsewhere(register.covered(other_than), refusal)


def refuse_references(lot: Lot, method: Method) -> None:
    _refuse(lot, references_of(method))


def refuse_other_lots_seeds(state: SessionState, lot: Lot, register: Register) -> None:
    """Import checks this too, but exclusions can be withdrawn and other lots certified afterwards.

    A lot that has a certificate yields only to other certificates, so that it can still be amended.
    """
    _refuse(lot, [in_register(register, lot), *([] if lot.certificates else [in_session(state, lot)])])


def _refuse(lot: Lot, elsewhere: Sequence[Elsewhere]) -> None:
    if not any(each.fingerprints.shelves for each in elsewhere):
        return
    look_up = lru_cache(1)(partial(spoken_for, elsewhere=elsewhere))  # a tray's seeds share one reading
    reasons = {
        record.name: reason
        for record in lot.records.values()
        if not record.exclusion
        for reading in readings_of(record.sample)
        if (reason := look_up(reading))
    }
    for first in reasons.values():
        raise SeedStationError("elsewhere.in_lot", lot=lot.id, samples=list(reasons), problem=first)
