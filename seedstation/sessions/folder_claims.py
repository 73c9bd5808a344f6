"""Which lot each folder was last watched for, so that a watch carries on only where nothing else came between."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home, write_atomically
from seedstation.instruments.samples import Sample
from seedstation.sessions.session import Session

FILE_NAME = "watched folders.json"


@dataclass(frozen=True)
class _Claim:
    session: str
    lot_id: str
    began: float


def watch_began(session: Session, lot_id: str, folder: Path, *, afresh: bool = False) -> float:
    """When this lot's watch of the folder began, as a time stamp: now, unless it is being taken up again."""
    claims, new = _claims(), _claim(session, lot_id)
    old = claims.get(_key(folder))
    if old and not afresh and (old.session, old.lot_id) == (new.session, new.lot_id):
        return old.began
    _save(claims | {_key(folder): new})
    return new.began


def claim_folders(session: Session, lot_id: str, samples: Sequence[Sample]) -> None:
    """Files were taken from these folders, so they no longer hold only what another lot's watch has missed."""
    if samples and (claims := _claims()):
        own = _claim(session, lot_id)
        folders = {Path((each.photo or each.scans[0]).source.path).parent for each in samples}
        for key in claims.keys() & map(_key, folders):
            if (claims[key].session, claims[key].lot_id) != (own.session, own.lot_id):
                del claims[key]
                _save(claims)


def _claim(session: Session, lot_id: str) -> _Claim:
    return _Claim(ascii(str(session.path)), lot_id.strip().casefold(), time.time())


def _key(folder: Path) -> str:
    return ascii(os.path.normcase(folder.resolve()))


def _claims() -> dict[str, _Claim]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((station_home() / FILE_NAME).read_bytes(), type=dict[str, _Claim])
    return {}


def _save(claims: dict[str, _Claim]) -> None:
    with suppress(SeedStationError):  # then the next watch starts afresh, and says what it passes over
        write_atomically(station_home() / FILE_NAME, msgspec.json.encode(claims))
