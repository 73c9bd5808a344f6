"""The station's own methods, which a technician picks from."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.methods.card import MethodCard
from seedstation.methods.method import Method
from seedstation.methods.method_file import SUFFIX, read_card


@dataclass(frozen=True)
class ShelvedMethod:
    path: Path
    card: MethodCard


def shelve(method: Method) -> Path:
    """The file is named by its hash as well, so no method ever replaces another."""
    name = re.sub(r"[^\w-]+", "-", method.card.name).strip("-")[:60] or "method"
    path = station_home() / "methods" / f"{name}-{method.sha256[:12]}{SUFFIX}"
    method.save(path)
    return path


def shelved_methods() -> list[ShelvedMethod]:
    """The newest first."""
    found = []
    for path in (station_home() / "methods").glob(f"*{SUFFIX}"):
        try:
            with path.open("rb") as file:
                found.append(ShelvedMethod(path, read_card(file)))
        except (SeedStationError, OSError) as error:
            logging.getLogger(__name__).warning("%s is left off the list of methods: %s", path, error)
    return sorted(found, key=lambda each: each.card.created, reverse=True)
