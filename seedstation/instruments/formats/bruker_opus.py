"""Bruker OPUS, whatever number it has for an extension."""

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats import refusals
from seedstation.instruments.formats.openreadout_adapter import Trace, read_traces
from seedstation.spectra.spectrum import Spectrum

NAME = "Bruker OPUS"
PREFERRED = ("absorbance", "transmittance", "reflectance")


def recognises(content: bytes) -> bool:
    return content.startswith(b"\x0a\x0a\xfe\xfe")


def read(content: bytes, name: str) -> list[Spectrum]:
    return read_traces(content, name, "0", _result)


def _result(traces: list[Trace]) -> list[Trace]:
    """A file is one measurement. Of two results of one kind, the first listed is the one that OPUS exports."""
    results = [trace for trace in traces if trace["extra"].get("spectrum_role") == "result"]
    if not results:
        raise SeedStationError(refusals.BACKGROUND)
    return ([trace for trace in results if trace["extra"].get("y_quantity") in PREFERRED] or results)[:1]
