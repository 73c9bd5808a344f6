"""The audit trail's entries as text, and the state that they add up to."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
import numpy as np

from seedstation import SOFTWARE
from seedstation.common.authority import Signatory
from seedstation.common.errors import SeedStationError, upgrade_findings
from seedstation.common.wording import Message, joined, stored_verbatim
from seedstation.methods.card import upgrade_card
from seedstation.sessions.events import Context, Event, MethodStored, Noted
from seedstation.sessions.records import AuditEntry, Lot, MethodRecord, SessionState
from seedstation.sessions.storage.contents import Contents, Link

ENTRY_FORMAT = 2


class _Format(msgspec.Struct):
    format: int = 1


class Entry(msgspec.Struct, frozen=True):
    format: int  # a session that an earlier release began holds entries of several
    when: datetime
    by: str
    software: str
    event: Event
    staff_list: str = ""  # the ID of the list on which `by` was checked


# Arrays never appear in an entry, so the only foreign values are numpy's numbers.
_ENCODER = msgspec.json.Encoder(enc_hook=np.generic.item)
_DECODER = msgspec.json.Decoder(Entry)


def now() -> datetime:
    """Local time with its offset, so that dates are the laboratory's own wherever the session is read."""
    return datetime.now().astimezone().replace(microsecond=0)


def entry_text(event: Event, by: Signatory) -> bytes:
    try:
        return _ENCODER.encode(Entry(ENTRY_FORMAT, now(), by.name, SOFTWARE, event, by.staff_list))
    except UnicodeEncodeError as error:
        raise SeedStationError("session.invalid_unicode", text=error.object) from error


def entry_in(link: Link) -> Entry:
    try:
        if msgspec.json.decode(link.text, type=_Format).format == 1:
            return msgspec.convert(_upgraded(msgspec.json.decode(link.text)), Entry)
        return _DECODER.decode(link.text)
    except msgspec.DecodeError as error:
        raise SeedStationError("session.entry_unreadable", detail=error) from error


def _upgraded(entry: dict[str, Any]) -> dict[str, Any]:  # noqa: C901 (a case for each event)
    """A format-1 entry as today's. Its stored text stays as it is, since the hash chain covers it."""
    event = entry["event"]
    match event["type"]:
        case "MethodStored":
            upgrade_card(event["card"])
        case "Noted":
            event["message"] = stored_verbatim(event.pop("text"))
        case "SpecificationSet":
            event["specification"] = event["specification"] and {"limits": [event["specification"]]}
        case "Measured":
            event["keeps_overrides"] = False
            for measurement in event["measurements"]:
                _upgrade_sample(measurement["sample"])
                _upgrade_result(measurement["result"])
        case "Reclassified":
            event["keeps_overrides"] = False
            for result in event["results"]:
                _upgrade_result(result)
        case "DuplicatesRefused":
            for refusal in event["refusals"]:
                refusal["reason"] = stored_verbatim(refusal["reason"])
        case "Checked":
            _upgrade_scan(event["scan"])
            upgrade_findings(event["findings"])
    return entry | {"format": 1}


def _upgrade_sample(sample: dict[str, Any]) -> None:
    upgrade_findings(sample["findings"])
    for scan in sample["scans"]:
        _upgrade_scan(scan)


def _upgrade_scan(scan: dict[str, Any]) -> None:
    scan["warnings"] = [stored_verbatim(warning) for warning in scan["warnings"]]
    upgrade_findings(scan["findings"])


def _upgrade_result(result: dict[str, Any]) -> None:
    summary = result["summary"]
    summary["reason"] = stored_verbatim(summary["reason"])
    upgrade_findings(summary["findings"])


def replay(state: SessionState, links: Iterable[Link], contents: Contents, *, packing: bool = True) -> SessionState:
    """Saving goes through here too, so what is on screen is what reopening gives."""
    lots, methods, trail = dict(state.lots), dict(state.methods), list(state.trail)
    for link in links:
        entry = entry_in(link)
        event, lot_id = entry.event, ""
        if isinstance(event, MethodStored):
            methods[event.sha256] = MethodRecord(event.sha256, event.card, event.axis, contents)
            description = Message("audit.method_stored", method=event.card.name, sha256=event.sha256[:12])
        elif isinstance(event, Noted):
            description = event.message
        else:
            lot_id = event.lot
            context = Context(entry.by, entry.when, methods, contents, entry.staff_list, packing)
            lot, description = event.apply(lots.get(lot_id) or Lot(lot_id), context)
            if event.voids_approval:
                if lot.approval:
                    description = joined([description, Message("audit.approval_void", by=lot.approval.by)])
                lot = replace(lot, approval=None, revision=link.sha256)
            if lot.records and not lot.first_results:
                lot = replace(lot, first_results=link.sha256)
            lots[lot_id] = lot
            if lot.id != lot_id:
                lots = {each.id: each for each in lots.values()}
        checked = bool(entry.staff_list)
        trail.append(AuditEntry(len(trail) + 1, entry.when, entry.by, lot_id, description, link.sha256, checked))
    return SessionState(lots, methods, tuple(trail))
