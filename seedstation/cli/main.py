"""The `seedstation` command. A command's module is imported only when it is called, so that starting is quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from seedstation import SOFTWARE
from seedstation.common.errors import Cancelled, SeedStationError

# The subject, whose module has NAME_arguments and run_NAME, and what the command does.
COMMANDS = {
    "inspect": ("inspect", "say what instrument files, tables and photos hold"),
    "check": ("control", "check a blank pellet, a polystyrene film or the control sample"),
    "controls": ("control", "show the station's checks and control charts, or withdraw a check"),
    "classify": ("classify", "classify scans or photos with a method"),
    "watch": ("classify", "classify scans into a session as the instrument saves them"),
    "count": ("count", "find, count and measure the seeds in photos"),
    "train": ("method", "make a method from references"),
    "health": ("method", "check references before training, and list their groups to correct"),
    "report": ("method", "judge a method, or write its validation report"),
    "test": ("upkeep", "test a method on new samples of known class"),
    "revise": ("upkeep", "make a method's next version"),
    "transfer": ("upkeep", "carry a method over to another spectrometer"),
    "methods": ("upkeep", "list, add or retire the station's methods"),
    "compare": ("method", "measure models side by side on references"),
    "lot": ("lot", "set or show a lot's details, specification, blank and result"),
    "plan": ("lot", "say how many seeds a specification needs"),
    "specification": ("lot", "save or list named specifications"),
    "review": ("lot", "list a lot's exceptions, override, exclude or rename a sample, or approve"),
    "export": ("session", "write a session's results or spectra"),
    "audit": ("session", "check a session, print its audit trail and rerun its results"),
    "recover": ("session", "copy a damaged session's last good state into a new file"),
    "certify": ("certificate", "write a lot's certificate"),
    "verify": ("certificate", "check a certificate"),
    "keys": ("certificate", "show, export, replace or trust signing keys"),
    "staff": ("staff", "list or change the staff, their roles and PINs"),
    "register": ("register", "search the station's certificates or lots, export them, or reprint one"),
    "trends": ("register", "give a class's share or a rate by week, supplier, origin or variety"),
    "lims": ("register", "set the folder in which each certificate drops a file, or drop those that are due"),
    "station": ("station", "set the laboratory's details, or back up or restore the station"),
    "demo": ("station", "make example references, a method, a session and a certificate"),
    "selftest": ("station", "try this installation, and write a report of it"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    _write_utf8()
    try:
        if arguments and arguments[0] in COMMANDS:
            return _run_command(arguments[0], arguments[1:])
        return _open_window(arguments)
    except SeedStationError as error:
        message = str(error)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    except MemoryError:
        message = "The PC ran out of memory. Saved work is safe. Close other programs, or give fewer files at a time."
    except (Cancelled, KeyboardInterrupt):
        message = "Cancelled."
    except Exception as error:
        if not isinstance(error.__context__, KeyboardInterrupt):  # a library may trip while it tidies up after Ctrl+C
            raise
        message = "Cancelled."
    print(message, file=sys.stderr)
    return 1


def _write_utf8() -> None:
    """A pipe on Windows would otherwise get a code page that cannot hold users' names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _run_command(name: str, arguments: Sequence[str]) -> int:
    from seedstation.cli.credentials import name_and_pin
    from seedstation.common.authority import acting

    subject, about = COMMANDS[name]
    module = import_module(f"seedstation.cli.{subject}_commands")
    parser = argparse.ArgumentParser(prog=f"seedstation {name}", description=f"{about.capitalize()}.")
    getattr(module, f"{name}_arguments")(parser)
    parsed = parser.parse_args(arguments)
    try:
        with acting(lambda: name_and_pin(parsed)):
            return int(getattr(module, f"run_{name}")(parsed))
    except argparse.ArgumentError as error:
        parser.error(str(error))


def _open_window(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="seedstation",
        usage="seedstation [SESSION]\n       seedstation COMMAND [--help] ...",
        description="Without a command, open the window.",
        epilog="commands:\n" + "\n".join(f"  {name:15}{about}" for name, (_, about) in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("session", nargs="?", type=Path, metavar="SESSION", help="a session to open")
    parser.add_argument("--version", action="version", version=SOFTWARE)
    if arguments and not arguments[0].startswith("-") and not Path(arguments[0]).is_file():
        parser.error(f"{arguments[0]} is neither a session file nor a command ({', '.join(COMMANDS)})")
    session = parser.parse_args(arguments).session

    from seedstation.gui.main_window import run

    return run(session)
