"""The station's register of certificates, across all sessions."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from datetime import date, datetime
from pathlib import Path

import msgspec

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.wording import Message
from seedstation.sessions.records import CheckKind, Lot

FORMAT_VERSION = 1
FILE_NAME = "register.sqlite"
BUSY_SECONDS = 30
# A random ending keeps numbers apart between stations, and after an old backup is restored.
ENDING_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
ENDING_LENGTH = 6

# A row without a `sha256` is a number that was taken but not issued.
_SCHEMA = """
CREATE TABLE certificates (
    number TEXT PRIMARY KEY, serial INTEGER NOT NULL, issued TEXT NOT NULL, lot TEXT NOT NULL, customer TEXT NOT NULL,
    method TEXT NOT NULL, method_sha256 TEXT NOT NULL, blanks TEXT NOT NULL, simulated INTEGER NOT NULL,
    session TEXT NOT NULL, sha256 TEXT, key_fingerprint TEXT, approved_by TEXT, amends TEXT, reason TEXT,
    superseded_by TEXT, pdf BLOB
)"""
_SUPERSEDE = "UPDATE certificates SET superseded_by = ? WHERE number = ? AND superseded_by IS NULL"


class DamagedRegister(SeedStationError):
    def __init__(self, path: Path) -> None:
        super().__init__("register.damaged", path=path)


@dataclass(frozen=True)
class RegisterEntry:
    number: str
    issued: datetime
    lot: str
    customer: str
    method: str
    method_sha256: str
    simulated: bool
    session: str
    sha256: str  # of the PDF
    key_fingerprint: str
    approved_by: str
    amends: str | None
    reason: str
    superseded_by: str | None


class Register:
    """`home` is the station's folder, or a throwaway one. Holds nothing open, so any thread may use it."""

    def __init__(self, home: Path) -> None:
        self.path = home / FILE_NAME

    def reserve(self, lot: Lot, session: Path, issued: datetime) -> str:
        """Take the next number for the lot as it stands. A number is never handed out again, issued or not."""
        assert lot.method
        ending = "".join(secrets.choice(ENDING_LETTERS) for _ in range(ENDING_LENGTH))
        blanks = "\n".join(check.name for check in lot.checks if check.kind is CheckKind.BLANK)
        with self._transaction() as database:
            (serial,) = database.execute("SELECT coalesce(max(serial), 0) + 1 FROM certificates").fetchone()
            number = f"{issued.year}-{serial:05d}-{ending}"
            database.execute(
                "INSERT INTO certificates (number, serial, issued, lot, customer, method, method_sha256, blanks, "
                "simulated, session) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(number, serial, issued.isoformat(), lot.id, lot.details.customer),
                    *(lot.method.card.name, lot.method.sha256, blanks, lot.simulated, str(session)),
                ),
            )
        return number

    def enter(self, lot: Lot) -> None:
        """Catch up with the certificates that the lot's session holds. Doing it twice changes nothing."""
        with self._transaction() as database:
            for each in lot.certificates:
                waiting = "SELECT 1 FROM certificates WHERE number = ? AND sha256 IS NULL"
                if database.execute(waiting, (each.number,)).fetchone():
                    database.execute(
                        "UPDATE certificates SET sha256 = ?, key_fingerprint = ?, approved_by = ?, amends = ?, "
                        "reason = ?, pdf = ? WHERE number = ?",
                        (
                            *(each.sha256, each.key_fingerprint, each.approved_by),
                            *(each.amends, each.reason, each.pdf(), each.number),
                        ),
                    )
                database.execute(_SUPERSEDE, (each.number, each.amends))

    def find(self, number: str) -> RegisterEntry | None:
        return next(iter(self._entries("number = ?", number.strip().upper())), None)

    def replacement_of(self, number: str) -> str | None:
        """Known even if the certificate itself is not here, being another station's or newer than a restored backup."""
        entry = self.find(number)
        replacements = (each.number for each in self._entries("amends = ?", number))
        return (entry and entry.superseded_by) or next(replacements, None)

    def search(
        self,
        *,
        lot: str = "",
        customer: str = "",
        method: str = "",
        blank: str = "",
        since: date | None = None,
        until: date | None = None,
    ) -> list[RegisterEntry]:
        """The newest first. Text matches any part, in any letter case; `method` matches its name or its hash."""
        return self._entries(
            "has(lot, ?) AND has(customer, ?) AND (has(method, ?) OR instr(method_sha256, lower(?)) = 1) "
            "AND has(blanks, ?) AND substr(issued, 1, 10) BETWEEN ? AND ?",
            *(lot, customer, method, method, blank, str(since or date.min), str(until or date.max)),
        )

    def pdf(self, number: str) -> bytes:
        """The bytes that were issued."""
        if (entry := self.find(number)) is None:
            raise SeedStationError("register.no_such_certificate", number=number)
        with self._transaction() as database:
            (pdf,) = database.execute("SELECT pdf FROM certificates WHERE number = ?", (entry.number,)).fetchone()
        if not isinstance(pdf, bytes) or hashlib.sha256(pdf).hexdigest() != entry.sha256:
            raise SeedStationError("register.copy_damaged", number=number, session=entry.session)
        return pdf

    def absorb(self, other: "Register") -> None:
        """Add what another copy of the register knows, and keep all that this one does."""
        with other._transaction() as theirs, self._transaction() as ours:
            for row in theirs.execute("SELECT * FROM certificates"):
                ours.execute("DELETE FROM certificates WHERE number = ? AND sha256 IS NULL", (row["number"],))
                ours.execute(f"INSERT OR IGNORE INTO certificates VALUES ({', '.join('?' * len(row))})", tuple(row))
                ours.execute(_SUPERSEDE, (row["superseded_by"], row["number"]))

    def check(self) -> None:
        with self._transaction() as database:
            if database.execute("PRAGMA integrity_check").fetchone()[0] != "ok":
                raise DamagedRegister(self.path)

    def _entries(self, condition: str, *values: str) -> list[RegisterEntry]:
        if not self.path.exists():
            return []
        columns = ", ".join(field.name for field in fields(RegisterEntry))
        query = f"SELECT {columns} FROM certificates WHERE sha256 NOT NULL AND {condition}"
        with self._transaction() as database:
            rows = database.execute(f"{query} ORDER BY issued DESC, serial DESC", values).fetchall()
            return [msgspec.convert(dict(row), RegisterEntry, strict=False) for row in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None)) as database, database:
                database.row_factory = sqlite3.Row
                database.create_function("has", 2, lambda text, part: part.strip().casefold() in text.casefold())
                database.execute("BEGIN IMMEDIATE")
                (version,) = database.execute("PRAGMA user_version").fetchone()
                refuse_newer(Message("newer.register"), version, FORMAT_VERSION)
                if version == 0:
                    database.execute(_SCHEMA)
                    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            raise SeedStationError("register.unusable", path=self.path, detail=error) from error
        except (sqlite3.DatabaseError, msgspec.ValidationError, UnicodeDecodeError) as error:
            raise DamagedRegister(self.path) from error
