"""`seedstation inspect`: what instrument files hold."""

import argparse
from pathlib import Path

from seedstation.cli.console import print_json, say
from seedstation.errors import SeedStationError
from seedstation.instruments.formats.units import suggest_unit
from seedstation.instruments.reading import open_source, read_spectra
from seedstation.spectra.spectrum import Spectrum


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")
    parser.add_argument("--values", action="store_true", help="add the wavenumbers and values, as stored")


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for file in arguments.files:
        try:
            spectra, error = read_spectra(open_source(Path(file))), None
        except SeedStationError as problem:
            spectra, error, failed = [], str(problem), True
            say(error)
        if arguments.json:
            print_json({"file": file, "error": error, "spectra": [_record(each, arguments.values) for each in spectra]})
        elif spectra:
            print(file, *(_description(each, arguments.values) for each in spectra), sep="\n")
    return int(failed)


def _record(spectrum: Spectrum, with_values: bool) -> dict[str, object]:
    record: dict[str, object] = {
        "name": spectrum.name,
        "unit": spectrum.unit,
        "suggested_unit": None if spectrum.unit.known else suggest_unit(spectrum),
        "points": len(spectrum.values),
        "range": spectrum.wavenumbers[[0, -1]].tolist(),
        "details": spectrum.details,
        "warnings": spectrum.warnings,
    }
    if with_values:
        record |= {"wavenumbers": spectrum.wavenumbers.tolist(), "values": spectrum.values.tolist()}
    return record


def _description(spectrum: Spectrum, with_values: bool) -> str:
    x = spectrum.wavenumbers
    unit = spectrum.unit if spectrum.unit.known else f"unit {spectrum.unit} (perhaps {suggest_unit(spectrum)})"
    lines = [f"  {spectrum.name}: {len(x)} points, {x[0]:g} to {x[-1]:g} cm⁻¹, {unit}"]
    lines += [f"    {key}: {value}" for key, value in spectrum.details.items()]
    lines += [f"    warning: {warning}" for warning in spectrum.warnings]
    if with_values:
        lines += [f"    {at}\t{value}" for at, value in zip(x.tolist(), spectrum.values.tolist(), strict=True)]
    return "\n".join(lines)
