"""The station's log of blanks, polystyrene films and control samples, and of how far each lot lay from its references.

It is a folder with a small file for each entry. So two programs may write at once, and restoring a backup merges.
"""

import os
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from seedstation.common.errors import Finding, SeedStationError, refuse_newer
from seedstation.common.files import SourceFile, patiently, write_atomically
from seedstation.common.wording import Message
from seedstation.instruments.formats.details import instrument_name, scanned_at
from seedstation.instruments.samples import Scan
from seedstation.sessions import trail
from seedstation.sessions.records import CheckKind, Withdrawal
from seedstation.sessions.stored import Packer, StoredScan
from seedstation.spectra.spectrum import Spectrum

FORMAT_VERSION = 1
FOLDER = "controls"

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class LoggedCheck:
    id: str
    kind: CheckKind
    scan: StoredScan
    findings: tuple[Finding, ...]
    value: float | None  # what is charted of a blank or a film
    by: str
    when: datetime
    order: int  # among that day's checks, since `when` counts whole seconds
    withdrawal: Withdrawal | None = None  # kept in a file of its own, which no restored backup can undo

    @property
    def name(self) -> str:
        return self.scan.name

    @property
    def instrument(self) -> str:
        return instrument_name(self.scan.details)

    @property
    def failed(self) -> bool:
        return any(finding.failed for finding in self.findings)

    @property
    def days(self) -> set[date]:
        """When it was taken in, and when it was scanned."""
        return {each.date() for each in (self.when, scanned_at(self.scan.details)) if each}


@dataclass(frozen=True)
class Restart:
    """From here on an instrument's charts find new limits, as after a repair or with a new control sample."""

    instrument: str
    by: str
    reason: str
    when: datetime
    order: int  # as of a check


@dataclass(frozen=True)
class LoggedLot:
    lot: str
    session: str
    method: str
    method_sha256: str
    instrument: str
    when: datetime  # of its latest sample
    days: tuple[date, ...]  # on which its samples were scanned or taken in
    distance: float | None  # its samples' median, as a share of the limit past which one is unknown


@dataclass(frozen=True)
class _Contents:
    file: bytes
    wavenumbers: bytes
    values: bytes


@dataclass(frozen=True)
class _Stored:
    format_version: int
    entry: msgspec.Raw


class ControlLog:
    """`home` is the station's folder. Holds nothing open, so any thread may use it."""

    def __init__(self, home: Path) -> None:
        self.folder = home / FOLDER

    def checks(self, days: Collection[date] | None = None) -> list[LoggedCheck]:
        """The oldest first; with `days`, only those that were scanned or taken in on one of them."""
        wanted, withdrawn = {str(day) for day in days or ()}, set(self._names("withdrawals"))
        names = [name for name in self._names("checks") if days is None or wanted.intersection(name.split())]
        found = [
            replace(check, withdrawal=self._read("withdrawals", check.id, Withdrawal))
            if check.id in withdrawn
            else check
            for check in (self._read("checks", name, LoggedCheck) for name in names)
        ]
        return sorted(found, key=lambda check: (check.when, check.order))

    def add_check(
        self, kind: CheckKind, scan: Scan, findings: Iterable[Finding], value: float | None, by: str
    ) -> LoggedCheck:
        packer, when = Packer(), trail.now()
        stored, order = packer.scan(scan), len(self.checks([when.date()]))
        check = LoggedCheck(secrets.token_hex(4), kind, stored, tuple(findings), value, by, when, order)
        arrays = (packer.attachments.arrays[each.sha256].tobytes() for each in (stored.wavenumbers, stored.values))
        self._write("scans", check.id, _Contents(scan.source.read(), *arrays))
        self._write("checks", " ".join([*sorted(map(str, check.days)), check.id]), check)
        return check

    def scan(self, check: LoggedCheck) -> Scan:
        contents, stored = self._read("scans", check.id, _Contents), check.scan
        try:
            wavenumbers = np.frombuffer(contents.wavenumbers, stored.wavenumbers.dtype)
            values = np.frombuffer(contents.values, stored.values.dtype)
        except ValueError as error:
            raise self._damaged("scans", check.id) from error
        spectrum = Spectrum(stored.spectrum_name, wavenumbers, values, stored.unit, stored.details, stored.warnings)
        source = SourceFile.holding(stored.file.path, contents.file)
        scan = Scan(stored.name, source, stored.index, spectrum, stored.findings)
        if Packer().scan(scan) != stored:  # which compares the hashes
            raise self._damaged("scans", check.id)
        return scan

    def withdraw(self, check: LoggedCheck, by: str, reason: str) -> None:
        self._write("withdrawals", check.id, Withdrawal(by, reason, trail.now()))

    def restarts(self) -> list[Restart]:
        return [self._read("restarts", name, Restart) for name in self._names("restarts")]

    def restart(self, instrument: str, by: str, reason: str) -> None:
        when = trail.now()
        restart = Restart(instrument, by, reason, when, len(self.checks([when.date()])))
        self._write("restarts", f"{when.date()} {secrets.token_hex(4)}", restart)

    def lots(self) -> list[LoggedLot]:
        """The oldest first."""
        return sorted((self._read("lots", name, LoggedLot) for name in self._names("lots")), key=lambda lot: lot.when)

    def note_lot(self, key: str, lot: LoggedLot) -> None:
        """In place of what was noted under that key before."""
        self._write("lots", key, lot)

    def _names(self, part: str) -> list[str]:
        try:
            return sorted(name[:-5] for name in os.listdir(self.folder / part) if name.endswith(".json"))
        except FileNotFoundError:
            return []

    def _path(self, part: str, name: str) -> Path:
        return self.folder / part / f"{name}.json"

    def _read(self, part: str, name: str, form: type[Entry]) -> Entry:
        path = self._path(part, name)
        try:
            stored = msgspec.json.decode(patiently(path.read_bytes), type=_Stored)
            refuse_newer(Message("newer.file", path=path), stored.format_version, FORMAT_VERSION)
            return msgspec.json.decode(stored.entry, type=form)
        except (ValueError, FileNotFoundError) as error:
            raise self._damaged(part, name) from error

    def _write(self, part: str, name: str, entry: object) -> None:
        try:
            text = msgspec.json.encode(entry, enc_hook=np.generic.item)
        except UnicodeEncodeError as error:
            raise SeedStationError("session.invalid_unicode", text=error.object) from error
        write_atomically(self._path(part, name), msgspec.json.encode(_Stored(FORMAT_VERSION, msgspec.Raw(text))))

    def _damaged(self, part: str, name: str) -> SeedStationError:
        return SeedStationError("controls.damaged", path=self._path(part, name))
