"""Write a small session of the current format, with every kind of event: python -m tests.sessions.formats.make_example

Run it once for each new format version. A released version's file is never made again.
"""

import gzip
import tempfile
from datetime import date
from pathlib import Path

from seedstation.instruments.duplicates import Originals
from seedstation.instruments.intake import settled
from seedstation.sessions.lot_details import LotDetails, Specification
from seedstation.sessions.records import CheckKind
from seedstation.sessions.recovery import recover
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session
from seedstation.sessions.storage.layout import FORMAT_VERSION
from tests.support.methods import lot_samples, tiny_method

SIGNED = {"by": "Reviewer", "reason": "A test"}


def fill(session, register):
    method, samples = tiny_method(), lot_samples(["dry healthy", "dry mouldy", "plastic"])
    samples.append(settled(Originals(samples).admit(samples[0])))
    session.operator = "Technician"
    session.describe_lots({"L0": LotDetails("种子 & Co", received_on=date(2026, 3, 14))})
    session.rename_lot("L0", "L1")
    session.add_check("L1", CheckKind.BLANK, samples[0].scans[0])
    session.add_results("L1", method, samples, method.classify(samples))
    session.reclassify("L1", method, **SIGNED)
    session.set_specification("L1", Specification(("dry mouldy",), 0.05))
    session.override("L1", "seed001", "dry mouldy", **SIGNED)
    session.withdraw_decision("L1", "seed001", **SIGNED)
    session.exclude("L1", "seed003", **SIGNED)
    session.rename_sample("L1", "seed002", "second seed")
    session.approve("L1", by="Reviewer")
    session.issue("L1", register, lambda issue: b"%PDF stand-in", key_fingerprint="AB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Session(Path(folder, "example.h5"), create=True) as session:
            fill(session, Register(Path(folder)))
        content = recover(session.path).path.read_bytes()
    Path(__file__).with_name(f"format-{FORMAT_VERSION}.h5.gz").write_bytes(gzip.compress(content))
