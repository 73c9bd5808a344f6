"""The register and its trends at a station with 5,000 issued lots, each in a session of its own.

Measuring and issuing them all would take too long. So one is real, and the others repeat it under other names,
dates and counts in the register and the index. Their sessions are links to its file, which is never read while
the index is up to date.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import msgspec
import numpy as np
from msgspec import structs

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.processes import in_new_process
from benchmarks.window import TimedDesk
from seedstation.common.files import station_home

LOTS, SEEDS, DAYS = 5000, 100, 3 * 365
HEALTHY, MOULDY = "dry healthy", "dry mouldy"


def register(_bench: Bench) -> Iterator[Figure]:
    yield in_new_process("many_lots.fill_station", LOTS)[0]
    desk = TimedDesk()

    def step(what: str, act: Callable[[], object]) -> Iterator[Figure]:
        started = time.process_time()
        yield desk.step(what, act, 1)
        yield Figure(f"{what}: CPU time", time.process_time() - started, "s", 1)

    yield from step(f"Open the register of {LOTS:,} lots", lambda: desk.menu("Register and trends…"))
    assert len(desk.front.lots.rows) == LOTS
    yield from step("Show trends", lambda: desk.tab("Trends"))
    assert len(desk.front.trends.plot.points) == LOTS
    yield from step("Group them by supplier", lambda: desk.pick("By", "Supplier"))
    yield from step("List the certificates", lambda: desk.tab("Certificates"))
    yield from desk.leave()


def fill_station(count: int) -> Iterator[Figure]:
    from seedstation.certificates.issuing import issue
    from seedstation.reporting import lot_index
    from seedstation.sessions.conformity import Outcome
    from seedstation.sessions.known_sessions import note_sessions
    from seedstation.sessions.register import Register
    from seedstation.sessions.session import start_session
    from seedstation.sessions.specifications import Specification
    from tests.support.certified import LOT, add_samples

    home, random = station_home().resolve(), np.random.default_rng(0)
    with start_session(home / "sessions", LOT) as session:
        add_samples(session, [HEALTHY] * SEEDS)
        session.set_specification(LOT, Specification.at_most([MOULDY], 0.05))
        issue(session, LOT, approved_by="Approver")
    os.utime(session.path, (1e9, 1e9))
    lot_index.list_lots(home)
    started = time.process_time()
    lot_index.list_lots(home, rebuild=True)
    yield Figure(f"Index one session of {SEEDS} samples: CPU time", time.process_time() - started, "s")

    index = lot_index._load(home)
    (indexed,) = index.sessions.values()
    (real,), sessions = indexed.lots, []
    with closing(sqlite3.connect(Register(home).path)) as database, database:
        database.row_factory = sqlite3.Row
        entry = dict(database.execute("SELECT * FROM certificates").fetchone())
        for serial in range(2, count + 1):
            name, number, path = (
                f"L-{serial:04}",
                f"2026-{serial:05}-AAAAAA",
                home / "sessions" / f"{serial}.seedsession",
            )
            supplier, lot = int(random.integers(12)), real.summary
            mouldy = int(random.binomial(SEEDS, 0.01 + 0.006 * supplier))
            outcome = (
                Outcome.CONFORMS if mouldy < 2 else Outcome.INCONCLUSIVE if mouldy < 10 else Outcome.DOES_NOT_CONFORM
            )
            classes = lot.result.classes | {HEALTHY: SEEDS - mouldy, MOULDY: mouldy}
            lot = structs.replace(
                lot,
                lot=name,
                details=replace(lot.details, customer=f"Customer {serial % 40}", supplier=f"Supplier {supplier + 1}"),
                day=lot.day - timedelta(DAYS * (count - serial) // LOTS),
                result=structs.replace(lot.result, classes=classes, outcome=outcome),
                certificate=number,
                session=str(path),
            )
            os.link(session.path, path)
            sessions.append(path)
            held = structs.replace(real, summary=lot, first_results=number)
            index.sessions[str(path)] = structs.replace(indexed, lots=(held,))
            entry |= {"number": number, "serial": serial, "lot": name, "session": str(path)}
            database.execute(f"INSERT INTO certificates VALUES ({', '.join('?' * len(entry))})", [*entry.values()])
            database.execute("INSERT INTO lots VALUES (?, ?, ?, NULL)", (number, name.casefold(), number))
    note_sessions(home, sessions)
    (home / lot_index.FILE).write_bytes(msgspec.json.encode(index))
