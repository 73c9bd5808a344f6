"""What import needs to know of a lot."""

from dataclasses import replace

from seedstation.methods.results import Verdict
from seedstation.samples import Sample
from seedstation.sessions.records import Lot


def known_samples(lot: Lot | None, *, again: bool = False) -> list[Sample]:
    """All that the lot has ever held, so that none of it is taken in twice.

    A rejected sample leaves its name free, for when the seed is measured again. With `again`, every sample does.
    """
    known = []
    for record in lot.records.values() if lot else ():
        free = again or record.summary.verdict is Verdict.REJECTED
        known.append(replace(record.sample, name="") if free else record.sample)
        known += [replace(old.sample, name="") for old in record.earlier]
    return known
