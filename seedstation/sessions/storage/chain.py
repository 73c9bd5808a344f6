"""The hash chain under the audit trail."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple


class Link(NamedTuple):
    text: bytes
    sha256: str


def chained(previous: str, texts: Iterable[bytes]) -> list[Link]:
    """Each hash is that of the hash before it, as hexadecimal text, followed by the entry."""
    links = []
    for text in texts:
        previous = hashlib.sha256(previous.encode() + text).hexdigest()
        links.append(Link(text, previous))
    return links
