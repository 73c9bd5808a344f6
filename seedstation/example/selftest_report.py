"""The installation report. It is plain text, so that it can be written even where making a PDF fails."""

import os
import platform
import sys
import textwrap
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import distributions

from seedstation import __version__
from seedstation.example.selftest import Outcome
from seedstation.home import station_home

LABEL_WIDTH = 28


def installation_report(outcomes: Sequence[Outcome], when: datetime) -> str:
    failed = [outcome.check for outcome in outcomes if not outcome.passed]
    sections = {
        f"SeedStation {__version__}: installation report": [
            ("Result", f"FAILED: {', '.join(failed)}" if failed else "PASSED"),
            ("Date", when.isoformat(" ", "minutes")),
            ("Scope", "The software, on simulated data. Neither the instrument nor any method is tested."),
            ("Checked by, and date", "_" * 50),
        ],
        "Checks": [(each.check, f"{'Passed' if each.passed else 'FAILED'}. {each.detail}") for each in outcomes],
        "Computer": _computer(),
        "Versions": [("Python", platform.python_version()), *_libraries()],
    }
    return "\n".join(_section(title, rows) for title, rows in sections.items())


def _computer() -> list[tuple[str, str]]:
    return [
        ("Name", platform.node()),
        ("System", f"{platform.system()} {platform.version()}"),  # Python 3.11 would call Windows 11 "10"
        ("Processor", f"{platform.processor() or platform.machine()}, {os.cpu_count()} logical cores"),
        ("Installed in", sys.prefix),
        ("Station's folder", str(station_home())),
    ]


def _libraries() -> list[tuple[str, str]]:
    """Of two with one name, Python uses the first on its path."""
    versions = {package.name: package.version for package in reversed(list(distributions()))}
    return sorted(versions.items(), key=lambda row: row[0].lower())


def _section(title: str, rows: Sequence[tuple[str, str]]) -> str:
    lines = [f"{label:{LABEL_WIDTH}}{textwrap.indent(text, ' ' * LABEL_WIDTH).strip()}" for label, text in rows]
    return "\n".join([title, "-" * len(title), *lines, ""])
