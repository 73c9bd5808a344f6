"""The `seedstation` command. A command's module is imported only when it is called, so that starting is quick."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from seedstation import SOFTWARE
from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.language import SOURCE, Phrase, speak, tr
from seedstation.common.language_choice import language_for
from seedstation.common.wording import listed

# The subject, whose module has NAME_arguments and run_NAME, and what the command does.
COMMANDS = {
    "inspect": ("inspect", Phrase("say what instrument files, tables and photos hold")),
    "check": ("control", Phrase("check a blank pellet, a polystyrene film or the control sample")),
    "controls": ("control", Phrase("show the station's checks and control charts, or withdraw a check")),
    "classify": ("classify", Phrase("classify scans or photos with a method")),
    "watch": ("classify", Phrase("classify scans into a session as the instrument saves them")),
    "count": ("count", Phrase("find, count and measure the seeds in photos")),
    "train": ("method", Phrase("make a method from references")),
    "health": ("method", Phrase("check references before training, and list their groups to correct")),
    "report": ("method", Phrase("judge a method, or write its validation report")),
    "test": ("upkeep", Phrase("test a method on new samples of known class")),
    "revise": ("upkeep", Phrase("make a method's next version")),
    "transfer": ("upkeep", Phrase("carry a method over to another spectrometer")),
    "methods": ("upkeep", Phrase("list, add or retire the station's methods")),
    "compare": ("method", Phrase("measure models side by side on references")),
    "lot": ("lot", Phrase("set or show a lot's details, specification, blank and result")),
    "plan": ("lot", Phrase("say how many seeds a specification needs")),
    "specification": ("lot", Phrase("save or list named specifications")),
    "review": ("lot", Phrase("list a lot's exceptions, override, exclude or rename a sample, or approve")),
    "export": ("session", Phrase("write a session's results or spectra")),
    "audit": ("session", Phrase("check a session, print its audit trail and rerun its results")),
    "recover": ("session", Phrase("copy a damaged session's last good state into a new file")),
    "certify": ("certificate", Phrase("write a lot's certificate")),
    "classes": ("certificate", Phrase("name a method's classes for certificates, in each language")),
    "verify": ("certificate", Phrase("check a certificate")),
    "keys": ("certificate", Phrase("show, export, replace or trust signing keys")),
    "staff": ("staff", Phrase("list or change the staff, their roles and PINs")),
    "register": ("register", Phrase("search the station's certificates or lots, export them, or reprint one")),
    "trends": ("register", Phrase("give a class's share or a rate by week, supplier, origin or variety")),
    "lims": ("register", Phrase("set the folder in which each certificate drops a file, or drop those that are due")),
    "station": ("station", Phrase("set the laboratory's details, or back up or restore the station")),
    "demo": ("station", Phrase("make example references, a method, a session and a certificate")),
    "selftest": ("station", Phrase("try this installation, and write a report of it")),
}


def main(arguments: Sequence[str] | None = None) -> int:
    own_process, arguments = arguments is None, sys.argv[1:] if arguments is None else list(arguments)
    _write_utf8()
    try:
        speak(_language(arguments))
        if arguments and arguments[0] in COMMANDS:
            if own_process:
                _spare_the_collector(arguments[0])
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
        message = tr(
            "The PC ran out of memory. Saved work is safe. Close other programs, or give fewer files at a time."
        )
    except (Cancelled, KeyboardInterrupt):
        message = tr("Cancelled.")
    except Exception as error:
        if not isinstance(error.__context__, KeyboardInterrupt):  # a library may trip while it tidies up after Ctrl+C
            raise
        message = tr("Cancelled.")
    print(message, file=sys.stderr)
    return 1


def _language(arguments: Sequence[str]) -> str:
    """A script written against the English output must keep working on any PC."""
    if "--json" in arguments:
        return SOURCE
    return language_for(person=all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr)))


def _write_utf8() -> None:
    """A pipe on Windows would otherwise get a code page that cannot hold users' names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _spare_the_collector(command: str) -> None:
    """Sweeping the libraries, as they load and again at the exit, would take a quarter of a short command's time."""
    gc.disable()
    _module_of(command)
    gc.freeze()
    gc.enable()
    # The last runs first. Garbage must still go, since HDF5 would free its part of it after Python has ended.
    atexit.register(gc.freeze)
    atexit.register(gc.collect)


def _module_of(command: str) -> ModuleType:
    return import_module(f"seedstation.cli.{COMMANDS[command][0]}_commands")


def _run_command(name: str, arguments: Sequence[str]) -> int:
    from seedstation.cli.credentials import name_and_pin
    from seedstation.common.authority import acting

    module, about = _module_of(name), COMMANDS[name][1]
    sentence = tr("{words}.").format(words=about)
    parser = argparse.ArgumentParser(prog=f"seedstation {name}", description=sentence[0].upper() + sentence[1:])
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
        description=tr("Without a command, open the window."),
        epilog="\n".join([tr("commands:"), *(f"  {name:15}{about}" for name, (_, about) in COMMANDS.items())]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("session", nargs="?", type=Path, metavar="SESSION", help=tr("a session to open"))
    parser.add_argument("--version", action="version", version=SOFTWARE)
    if arguments and not arguments[0].startswith("-") and not Path(arguments[0]).is_file():
        parser.error(
            tr("{given} is neither a session file nor a command ({commands})").format(
                given=arguments[0], commands=listed(COMMANDS)
            )
        )
    session = parser.parse_args(arguments).session

    from seedstation.gui.main_window import run

    return run(session)
