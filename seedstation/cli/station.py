"""`seedstation station`: the laboratory's details, and the station's backup."""

import argparse
from dataclasses import replace
from pathlib import Path

from seedstation.cli.console import say
from seedstation.home import station_home
from seedstation.sessions.backup import back_up, restore
from seedstation.sessions.laboratory import Paper, load_laboratory, read_logo, save_laboratory

TEXTS = ("name", "address", "contact")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without an option, show the laboratory's details."
    for name in TEXTS:
        parser.add_argument(f"--{name}", metavar="TEXT", help=f"the laboratory's {name}, for certificates")
    parser.add_argument("--paper", type=str.capitalize, choices=[paper.value for paper in Paper])
    parser.add_argument("--logo", metavar="FILE", help='a picture, or "" for none')
    copying = parser.add_mutually_exclusive_group()
    copying.add_argument("--backup", type=Path, metavar="FILE.zip", help="save the register, details, keys and methods")
    copying.add_argument("--restore", type=Path, metavar="FILE.zip", help="bring a backup into this station")


def run(arguments: argparse.Namespace) -> int:
    home = station_home()
    if arguments.restore:
        aside = restore(arguments.restore, home)
        say("Restored." + (f" The files that it replaced are in {aside}." if aside else ""))
    changes = {name: getattr(arguments, name).strip() for name in TEXTS if getattr(arguments, name) is not None}
    if arguments.paper:
        changes["paper"] = Paper(arguments.paper)
    if arguments.logo is not None:
        changes["logo"] = read_logo(Path(arguments.logo)) if arguments.logo else None
    if changes:
        save_laboratory(home, replace(load_laboratory(home), **changes))
    if arguments.backup:
        back_up(home, arguments.backup)
        say(f"Saved {arguments.backup}. Keep it safe: it holds the signing key. It holds no sessions.")
        return 0
    laboratory = load_laboratory(home)
    for name in (*TEXTS, "paper"):
        print(f"{name.capitalize()}: {getattr(laboratory, name) or 'not stated'}")
    print(f"Logo: {'set' if laboratory.logo else 'none'}\nFolder: {home}")
    return 0
