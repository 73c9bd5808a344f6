"""`seedstation verify`: whether a certificate is genuine."""

import argparse
from pathlib import Path

import msgspec

from seedstation.certificates.verification import verify
from seedstation.cli.console import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pdf", type=Path, metavar="PDF")
    parser.add_argument("--json", action="store_true", help="print the finding and the embedded results as JSON")


def run(arguments: argparse.Namespace) -> int:
    found = verify(arguments.pdf)
    if arguments.json:
        print_json(
            {
                "status": found.status,
                "message": found.headline,
                "key_fingerprint": found.key.fingerprint if found.key else None,
                "certificate": msgspec.json.decode(found.data) if found.data else None,
            }
        )
    else:
        print(found.headline)
        for label, value in found.lines:
            print(f"  {label}: {value}")
    return 0 if found.genuine else 1
