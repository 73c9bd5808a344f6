"""What a lot still lacks for its certificate."""

from dataclasses import dataclass

from seedstation.certificates.certificate import Certificate
from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.sessions.laboratory import load_laboratory
from seedstation.sessions.records import Lot


@dataclass(frozen=True)
class Gap:
    label: str
    blocks: bool = False  # otherwise it prints as "not stated"


def gaps(lot: Lot) -> list[Gap]:
    """Those that stop the issue come first."""
    laboratory, details = load_laboratory(station_home()), lot.details
    found = []
    try:
        Certificate(lot, laboratory)
    except SeedStationError as error:
        found.append(Gap(str(error), blocks=True))
    if lot.approval is None:
        found.append(Gap("Approval", blocks=True))
    particulars = {
        "Laboratory's name": laboratory.name,
        "Laboratory's address": laboratory.address,
        "Customer": details.customer,
        "Customer's contact": details.customer_contact,
        "Species": details.species,
        "Origin": details.origin,
        "Sampler": details.sampler,
        "Date sampled": details.sampled_on,
        "Date received": details.received_on,
        "Condition on receipt": details.condition,
    }
    return found + [Gap(label) for label, value in particulars.items() if not value]
