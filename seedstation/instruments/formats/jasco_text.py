"""JASCO's CSV and text export: labels, XYDATA, the points, then a footer in the PC's language."""

import re

from seedstation.instruments.formats import details
from seedstation.instruments.formats.labelled_text import described, infrared_labels
from seedstation.instruments.formats.tables import only_spectrum_in
from seedstation.instruments.formats.text_rows import HEAD_BYTES, PADDING, head_of
from seedstation.spectra.spectrum import Spectrum

NAME = "JASCO text"
FOOTER_LABELS = {
    details.INSTRUMENT: "Model Name|機種名",
    details.SERIAL: "Serial Number|シリアル番号",
    details.ANALYST: "User|測定者",
    details.SCANS: "Accumulation|積算回数",
    details.RESOLUTION: "Resolution|分解",
}

_DATA = re.compile(r'^"?XYDATA\b', re.I | re.M)


def recognises(content: bytes) -> bool:
    return _DATA.search(head_of(content)) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    header = _DATA.split(head_of(content))[0]
    labels = infrared_labels(header)
    table = only_spectrum_in(content, name, first_line=header.count("\n") + 2)
    return [described(table, labels, _footer(content))]


def _footer(content: bytes) -> dict[str, object]:
    footer = content[-HEAD_BYTES:].decode("cp932", "replace")  # English footers read the same in it
    found = {
        key: match[1].strip(PADDING)
        for key, labels in FOOTER_LABELS.items()
        if (match := re.search(rf"^(?:{labels})[,;\t](.*)", footer, re.I | re.M))
    }
    return {**found, details.RESOLUTION: details.figure(found.get(details.RESOLUTION))}
