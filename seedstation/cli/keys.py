"""`seedstation keys`: the signing key, and the keys that this PC trusts."""

import argparse
import getpass
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from seedstation.certificates import keys
from seedstation.errors import SeedStationError

PASSWORD_VARIABLE = "SEEDSTATION_KEY_PASSWORD"

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without an option, show the signing key and the trusted keys."
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--export", type=Path, metavar="FILE.cer", help="write the public key, for buyers")
    action.add_argument("--trust", type=Path, metavar="FILE.cer", help="trust a laboratory's exported key")
    action.add_argument("--distrust", metavar="FINGERPRINT", help="stop trusting a key")
    action.add_argument("--use", type=Path, metavar="FILE.p12", help="sign with the laboratory's PKCS#12 key")
    action.add_argument("--use-station-key", action="store_true", help="sign with the station's own key again")


def run(arguments: argparse.Namespace) -> int:
    if arguments.trust:
        key = keys.read_public_key(arguments.trust)
        keys.trust(key)
        _show("Trusted", key)
    elif arguments.distrust:
        keys.distrust(arguments.distrust)
    else:
        if arguments.use:
            with_password(lambda password: keys.use_lab_key(arguments.use, password))
        elif arguments.use_station_key:
            keys.use_station_key()
        elif arguments.export:
            keys.export_key(arguments.export)
        current = keys.current_key()
        _show("Signs with the laboratory's key" if keys.uses_lab_key() else "Signs with the station's key", current)
        for key in keys.trusted_keys():
            _show("Trusts", key)
    return 0


def with_password(job: Callable[[str], T]) -> T:
    """A password never goes on the command line, where other users and the shell's history would see it."""
    try:
        return job(os.environ.get(PASSWORD_VARIABLE, ""))
    except keys.PasswordNeeded as error:
        if not sys.stdin.isatty():
            raise SeedStationError(error.cause, f"Put its password in {PASSWORD_VARIABLE}.") from error
    return job(getpass.getpass("Password of the key: "))


def _show(role: str, key: keys.PublicKey) -> None:
    print(f"{role}: {key.name}\n  {key.fingerprint}")
